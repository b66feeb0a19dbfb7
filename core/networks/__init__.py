"""Finding, loading and running weights. Nothing here knows about blanks or attributes."""
