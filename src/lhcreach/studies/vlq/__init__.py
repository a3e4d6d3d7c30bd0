"""A vectorlike B quark that decays to a b quark and a singlet scalar (arXiv:2505.07769)."""
