"""A loaded workflow and its settings, as immutable values."""
