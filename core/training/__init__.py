"""Masking, and the one loop that trains every trainable model."""
