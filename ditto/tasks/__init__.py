"""One module for each kind of task, behind the interface in `attempt`."""
