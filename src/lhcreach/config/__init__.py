"""The typed study file."""
