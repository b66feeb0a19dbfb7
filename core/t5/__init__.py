"""T5 itself: its files, its vocabulary, its layers, and the runtimes that execute them."""
