"""Plots, tables, HTML and exports, from records alone."""
