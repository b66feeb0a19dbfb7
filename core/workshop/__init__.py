"""Making attributes from examples, and retraining them from a writer's choices."""
