"""Scripts that run in MadGraph's own Python, and so import nothing of lhcreach."""
