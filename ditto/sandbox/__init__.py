"""Has the kernel confine a command, by bubblewrap where that starts, and otherwise by Landlock and seccomp."""
