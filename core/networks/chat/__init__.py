"""Chat models: their files and tokens, the tree of what they have read, and the two runtimes that execute them."""
