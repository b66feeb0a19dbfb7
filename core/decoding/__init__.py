"""Proposing finished fills for a blank: what a model is shown, and how its fills are drawn."""
