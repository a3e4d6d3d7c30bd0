"""The singlet and doublet models of arXiv:2505.07769: mixing, decays and present limits, on arrays."""

from lhcreach.theory.vectorlike.constraints import mass_margin, two_photon_margin
from lhcreach.theory.vectorlike.decays import b_widths, branching_ratios, phi_widths
from lhcreach.theory.vectorlike.mixing import Constants, Vectorlike
from lhcreach.theory.vectorlike.parameters import model_parameters

__all__ = [
    "Constants",
    "Vectorlike",
    "b_widths",
    "branching_ratios",
    "mass_margin",
    "model_parameters",
    "phi_widths",
    "two_photon_margin",
]
