"""Model providers: one thin adapter per wire format."""
