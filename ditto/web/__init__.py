"""The web page: a view of the journal. Only `app`, `guard` and `server` need the `ui` extra."""
