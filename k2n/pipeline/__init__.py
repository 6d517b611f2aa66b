"""The steps in order, their results and their cache."""
