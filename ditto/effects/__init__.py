"""The one gate between a run and the outside world."""
