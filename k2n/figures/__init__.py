"""Results in, figures and reports out."""
