"""Measurements in: historical tables, the bundled ephemeris, Horizons and users' files."""
