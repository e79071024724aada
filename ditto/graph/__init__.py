"""Order and scheduling, with no I/O and no clock."""
