"""What every kind of task works with while it runs."""
