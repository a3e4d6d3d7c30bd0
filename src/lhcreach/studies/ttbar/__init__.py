"""Thirteen operators in semileptonic top pairs, with an edge-convolution network: arXiv:2111.01838."""
