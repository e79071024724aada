"""What a task can ask of the outside world, and what it gets back. Types only."""
