"""Published limits from 139/fb at 13 TeV. A point is allowed where a margin is at least 1."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lhcreach.errors import UserError
from lhcreach.records.arrays import Floats
from lhcreach.theory.vectorlike.decays import b_widths, branching_ratios, phi_widths
from lhcreach.theory.vectorlike.mixing import Vectorlike

ENERGY_GEV = 13000.0
MASS_LIMITS_GEV = MappingProxyType(
    {
        "singlet": {0: 1460, 0.1: 1420, 0.2: 1370, 0.3: 1320, 0.4: 1250, 0.5: 1170, 0.6: 1080, 0.7: 1000},
        "doublet": {
            0: 1380,
            0.1: 1360,
            0.2: 1350,
            0.3: 1330,
            0.4: 1320,
            0.5: 1280,
            0.6: 1240,
            0.7: 1170,
            0.8: 1080,
        },
    }
)
"""The recast of arXiv:2203.13753, by BR(B > b Phi)."""
TWO_PHOTON_LIMITS_FB = MappingProxyType(
    {300: 2.58, 400: 1.08, 500: 0.95, 600: 0.58, 700: 0.31, 800: 0.24, 900: 0.19, 1000: 0.16}
)
"""On the fiducial cross section, by mass in GeV (ATLAS, arXiv:2102.13405)."""
TWO_PHOTON_ACCEPTANCE = MappingProxyType({200: 0.64, 400: 0.70, 800: 0.75, 1000: 0.76})


def _interpolated(table: Mapping[Any, float], at: Floats) -> Floats:
    return np.asarray(np.interp(at, list(table), list(table.values())))


def mass_margin(model: Vectorlike) -> Floats:
    """The mass of B over its limit. Beyond the recast, its last value stands in."""
    limit = _interpolated(MASS_LIMITS_GEV[model.multiplet], branching_ratios(b_widths(model))["bPhi"])
    return np.asarray(np.asarray(model.b_mass_gev) / limit)


def two_photon_margin(model: Vectorlike, fusion_fb_per_gev: ArrayLike) -> Floats:
    """The limit over the prediction. ``fusion_fb_per_gev`` is sigma(g g > Phi) over the width into gluons."""
    mass, widths = np.asarray(model.phi_mass_gev, float), phi_widths(model)
    if np.any((mass < min(TWO_PHOTON_LIMITS_FB)) | (mass > max(TWO_PHOTON_LIMITS_FB))):
        raise UserError("The two-photon limit is tabulated for masses of Phi from 300 to 1000 GeV.")
    limit, acceptance = _interpolated(TWO_PHOTON_LIMITS_FB, mass), _interpolated(TWO_PHOTON_ACCEPTANCE, mass)
    predicted = np.asarray(fusion_fb_per_gev) * widths["gg"] * branching_ratios(widths)["aa"] * acceptance
    with np.errstate(divide="ignore"):
        return np.asarray(limit / predicted)
