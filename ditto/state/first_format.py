"""The traits of each kind, for runs in journal format 1, which did not record them. Never add a new kind here."""

from ditto.traits import Children, Traits

FIRST_FORMAT_KINDS = (
    Traits("prompt", asks_model=True),
    Traits("run"),
    Traits("http"),
    Traits("value"),
    Traits("tasks", Children.LISTED),
    Traits("workflow", Children.LISTED),
    Traits("plan", Children.PLANNED, asks_model=True),
    Traits("for_each", Children.ITEMS),
    Traits("repeat", Children.ROUNDS),
    Traits("best_of", Children.CANDIDATES),
)
