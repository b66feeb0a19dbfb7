"""Attributes: their discriminators, how those are fitted, and the library of their versions."""
