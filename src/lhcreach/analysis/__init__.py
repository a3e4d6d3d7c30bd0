"""Expressions, objects, selections and observables."""
