"""T5's files, its layers, and the two runtimes that execute them."""
