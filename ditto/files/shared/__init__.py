"""The files of other repositories, from which workflows are included."""
