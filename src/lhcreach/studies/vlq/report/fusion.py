"""The production of Phi by gluon fusion, from MadGraph."""

from pathlib import Path

from lhcreach.cache import Cache
from lhcreach.methods.tables import FB_PER_PB
from lhcreach.simulation.grid import GridRequest, prepare_grid
from lhcreach.simulation.programs import Workshop
from lhcreach.simulation.toolchain import ready_toolchain
from lhcreach.simulation.ufo_model import load_ufo
from lhcreach.theory.vectorlike.constraints import ENERGY_GEV
from lhcreach.theory.vectorlike.decays import to_vector_pair

QUICK_BUILD = {"global_flag": "-O0", "aloha_flag": "-O0", "matrix_flag": "-O0", "hel_recycling": False}


def fusion_fb_per_gev(phi_mass_gev: float) -> float:
    """sigma(g g > Phi) over the width into gluons, at leading order. For a narrow Phi it depends on its mass alone."""
    workshop = Workshop(ready_toolchain(), Cache.default())
    ufo = load_ufo("vlq", Path(), workshop).at({"MPHI": phi_mass_gev})
    grid = prepare_grid(GridRequest(ufo, ("g g > phi",), {}, ENERGY_GEV, settings=QUICK_BUILD), workshop)
    inputs = ufo.values()
    width = to_vector_pair(phi_mass_gev, inputs["kG"], inputs["kGdual"], 8)
    return float(grid.cross_section_pb * FB_PER_PB / width)
