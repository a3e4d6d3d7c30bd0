"""One point of the singlet or the doublet model as the inputs of the built-in model ``vlq``."""

import numpy as np

from lhcreach.errors import UserError
from lhcreach.theory.vectorlike.decays import b_widths, gluon_couplings, phi_widths, total_width
from lhcreach.theory.vectorlike.mixing import Vectorlike


def model_parameters(model: Vectorlike) -> dict[str, float]:
    """For ``model.parameters`` of a study. The Standard Model's inputs are not among them."""
    bottom = model.bottom
    values = {
        "MBP": model.b_mass_gev,
        "MPHI": model.phi_mass_gev,
        "WBP": total_width(b_widths(model)),
        "WPHI": total_width(phi_widths(model)),
        "IBP": -0.5 if model.multiplet == "doublet" else 0.0,
        **dict(zip(("kG", "kGdual"), gluon_couplings(model), strict=True)),
    }
    for name, vertex in {"gW": model.w, "gZ": bottom.z, "yH": bottom.higgs}.items():
        values[f"{name}L"], values[f"{name}R"] = vertex.between(0, 1)
    yukawas = dict(zip("LR", bottom.phi.between(0, 1), strict=True))
    for name, sector, index in (("b", bottom, 0), ("BP", bottom, 1), ("t", model.top, 0)):
        yukawas[name] = sector.phi.between(index, index).right
    for name, yukawa in yukawas.items():
        values |= {f"yP{name}": yukawa.real, f"zP{name}": yukawa.imag}
    if any(np.ndim(value) for value in values.values()):
        raise UserError("A parameter card holds one point. Give each parameter as a single number.")
    return {name: float(np.asarray(value)) + 0.0 for name, value in values.items()}
