"""What the tests share: a project folder to run ditto in, and loopback servers."""
