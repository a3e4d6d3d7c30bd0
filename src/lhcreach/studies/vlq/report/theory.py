"""Section II: the decays of B and Phi, and the parameters that today's limits allow."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from lhcreach.records.arrays import Floats
from lhcreach.records.document import Contours, Figure, Line, Panel, Section
from lhcreach.report.sections.grids import GridView
from lhcreach.studies.vlq.report.fusion import fusion_fb_per_gev
from lhcreach.studies.vlq.report.views import B_MASS, BENCHMARK_B_GEV, BENCHMARK_PHI_GEV, LABELS, PHI_MASS
from lhcreach.theory.vectorlike import (
    Vectorlike,
    b_widths,
    branching_ratios,
    mass_margin,
    phi_widths,
    two_photon_margin,
)
from lhcreach.theory.vectorlike.mixing import Multiplet

MASSES = (BENCHMARK_B_GEV, BENCHMARK_PHI_GEV)
BENCHMARKS = (
    Vectorlike("singlet", *MASSES, 4, 0.85, 0.1),
    Vectorlike("singlet", *MASSES, 20, 0.3, 0.5),
    Vectorlike("doublet", *MASSES, 5, 0.5, 0.15, top_mu_gev=5),
    Vectorlike("doublet", *MASSES, 30, 0.3, 0.5, top_mu_gev=10),
)
CHANNELS = {
    "bPhi": "B → bΦ", "tW": "B → tW", "bZ": "B → bZ", "bh": "B → bh",
    "gg": "Φ → gg", "bb": "Φ → bb", "tt": "Φ → tt", "aa": r"Φ → $\gamma\gamma$", "Za": r"Φ → Z$\gamma$",
}  # fmt: skip
SCANNED = {r"$\mu$ [GeV]": (0.5, 100.0), r"$\lambda_a$": (0.01, 3.0), r"$\lambda_b$": (0.01, 3.0)}
STEPS = 40


def _lines(masses: Floats, widths: Mapping[str, Floats], dashed: bool = False) -> Iterator[Line]:
    ratios = branching_ratios(widths)
    for colour, (name, label) in enumerate(CHANNELS.items()):
        if name in ratios:
            yield Line(
                masses, np.broadcast_to(ratios[name], masses.shape), "" if dashed else label, colour, dashed
            )


def _decay_panels(model: Vectorlike) -> Iterator[Panel]:
    top = rf", $\mu_T$ = {model.top_mu_gev!s} GeV" * (model.multiplet == "doublet")
    title = rf"{model.multiplet}: $\lambda_a$ = {model.lambda_a!s}, $\lambda_b$ = {model.lambda_b!s}"
    title += "\n" + rf"$\mu$ = {model.mu_gev!s} GeV{top}"
    heavy, light = np.linspace(500, 3000, 126), np.linspace(100, 1000, 181)
    lines = list(_lines(heavy, b_widths(replace(model, b_mass_gev=heavy))))
    yield Panel(lines, LABELS[B_MASS], "branching ratio", title, log_y=True, y_range=(1e-3, 1.5))
    lines = [
        line
        for odd in (False, True)
        for line in _lines(light, phi_widths(replace(model, phi_mass_gev=light, pseudoscalar=odd)), odd)
    ]
    yield Panel(lines, LABELS[PHI_MASS], "branching ratio", title, log_y=True, y_range=(1e-6, 3))


def _decays() -> Figure:
    caption = (
        f"The paper's figure 2, at benchmarks of our own: the decays of B for a Φ of {BENCHMARK_PHI_GEV:g} GeV, and "
        f"those of Φ for a B of {BENCHMARK_B_GEV:g} GeV. Φ is a scalar, and on the dashed lines a pseudoscalar."
    )
    return Figure("paper-02", caption, [panel for model in BENCHMARKS for panel in _decay_panels(model)])


def _scan_panels(multiplet: Multiplet, pseudoscalar: bool, fusion: float) -> Iterator[Panel]:
    """A point of a projection is allowed if some value of the third parameter allows it."""
    axes, labels = [np.geomspace(*ends, STEPS) for ends in SCANNED.values()], list(SCANNED)
    mu, lambda_a, lambda_b = np.ix_(*axes)
    model = Vectorlike(
        multiplet, *MASSES, mu, lambda_a, lambda_b, mu * (multiplet == "doublet"), pseudoscalar
    )
    allowed = np.minimum(mass_margin(model), two_photon_margin(model, fusion))
    gluons = np.minimum(allowed, branching_ratios(phi_widths(model))["gg"] / 0.5)
    for x, y in combinations(range(3), 2):
        layers = [
            Contours(axes[x], axes[y], margin.max(axis=3 - x - y).T, 1, label, colour, filled=True)
            for margin, label, colour in (
                (allowed, "allowed", 5),
                (gluons, "allowed, with BR(Φ → gg) ≥ 50%", 1),
            )
        ]
        yield Panel(layers, labels[x], labels[y], "pseudoscalar" if pseudoscalar else "scalar", True, True)


def _scan(multiplet: Multiplet, fusion: float) -> Figure:
    caption = (
        f"The paper's figure 3, for the {multiplet} at masses of {BENCHMARK_B_GEV:g} and {BENCHMARK_PHI_GEV:g} GeV: "
        "projections of the parameters that the limits on the mass of B (arXiv:2203.13753) and on two photons "
        "(arXiv:2102.13405) allow. The production of Φ is at leading order."
    ) + " Both sectors have the same μ." * (multiplet == "doublet")
    panels = [panel for odd in (True, False) for panel in _scan_panels(multiplet, odd, fusion)]
    return Figure(f"paper-03-{multiplet}", caption, panels, 3)


def section(view: GridView) -> Section:
    (fusion,) = view.outcome.map("Producing Phi by gluon fusion", fusion_fb_per_gev, [BENCHMARK_PHI_GEV])
    return Section(
        "The singlet and the doublet", [_decays(), _scan("singlet", fusion), _scan("doublet", fusion)]
    )
