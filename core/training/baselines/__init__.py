"""How each research baseline is trained."""
