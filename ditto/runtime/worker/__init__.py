"""`ditto worker`: performs the effects that runners send."""
