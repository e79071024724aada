"""Has the kernel confine a command: Landlock for files, seccomp for the network.

Neither needs root, a user namespace or a program to be installed, so both work on a stock Linux and in CI.
"""
