"""Numbers in, a Pareto front of formulas out."""
