"""A run's events, the state that they add up to, and the rules of resume. No I/O."""
