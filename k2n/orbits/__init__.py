"""Fit a force to observations through the integrator."""
