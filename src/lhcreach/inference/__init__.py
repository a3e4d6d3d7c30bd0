"""Likelihoods, intervals and toys. Knows no events and no networks."""
