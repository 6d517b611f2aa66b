"""One orbit: the small network, orbit models and the laws read from them."""
