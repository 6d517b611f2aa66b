"""Many bodies: pair pulls, the graph network, masses, rollouts and residuals."""
