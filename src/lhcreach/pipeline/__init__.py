"""Stages, their cache and their execution on Dask."""
