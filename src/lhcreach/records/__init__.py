"""Yields and results as plain, serialisable data."""
