"""Scoring a text for an attribute: discriminators, the library of them, and blends."""
