"""Apart from the others, since it has a fixture that applies to every test beside it."""

from support.both_engines import borrowed

globals().update(borrowed("verified"))
