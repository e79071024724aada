"""From YAML to checked, frozen definitions."""
