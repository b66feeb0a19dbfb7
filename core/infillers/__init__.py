"""Models that fill blanks: one file for each family, behind the protocol in `protocol`."""
