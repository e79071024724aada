"""Performs effects on workers, each as one of Temporal's standalone activities."""
