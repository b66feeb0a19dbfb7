"""Files that ship with Inkfill: browser code, word lists and trained weights."""
