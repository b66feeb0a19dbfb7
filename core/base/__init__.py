"""What every layer shares: errors, limits, settings, and the requests and results."""
