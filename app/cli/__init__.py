"""The `inkfill` command. Models and Gradio are imported inside the commands that need them, so the rest start fast."""
