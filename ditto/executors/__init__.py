"""Carries out effects. Every one passes through the gate."""
