"""A run's events, the state that they add up to, and the rules that go by it. No I/O."""
