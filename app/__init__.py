"""How people reach Inkfill: the page, the HTTP API and the command line."""
