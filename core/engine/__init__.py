"""Running a request from its draft to its result."""
