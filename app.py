"""Runs Inkfill, as `inkfill serve` does."""

from app.server import Site

demo = Site()

if __name__ == "__main__":
    demo.main()
