"""Steering: written against the infiller protocol, not against a model."""
