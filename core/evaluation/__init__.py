"""Measures of quality and speed. Nothing here takes part in filling or steering."""
