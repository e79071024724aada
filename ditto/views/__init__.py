"""Renderings of a run. Nothing below this layer prints."""
