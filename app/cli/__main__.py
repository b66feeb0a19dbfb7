"""`python -m app.cli` runs the command from a checkout that is not installed."""

import sys

from app.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
