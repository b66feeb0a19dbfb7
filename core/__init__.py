"""The product itself. Nothing here imports gradio or `app`, or does work at import time."""
