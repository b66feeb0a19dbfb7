"""The research baselines. They are imported only when one is chosen by name."""
