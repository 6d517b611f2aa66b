"""The answers, each with its source. Nothing that learns may import this package."""
