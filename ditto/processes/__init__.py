"""Starts commands, and makes sure that none outlives its task or the runner."""
