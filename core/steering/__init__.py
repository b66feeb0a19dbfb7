"""Pushing fills towards an attribute, and ranking them."""
