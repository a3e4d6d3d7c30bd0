"""Four-heavy-quark operators in ttbb production (arXiv:1807.02130)."""
