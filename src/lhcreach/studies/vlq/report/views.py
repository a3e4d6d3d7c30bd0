"""What the sections share: the study's names, and the paper's choice among the results."""

from lhcreach.records.points import Point
from lhcreach.report.sections.grids import Choice, GridView

B_MASS, PHI_MASS, DECAY, RATIO = "b_mass_gev", "phi_mass_gev", "phi_decay", "branching_ratio"
LABELS = {B_MASS: "$M_B$ [GeV]", PHI_MASS: r"$M_\Phi$ [GeV]", RATIO: "BR"}
PAPER, MULTIJET = "paper", "multijet"
PAPER_FB = 3000.0
BENCHMARK_B_GEV, BENCHMARK_PHI_GEV = 1200.0, 400.0


def papers_choice(view: GridView) -> Choice:
    """The fine-tuned network with one cut, without systematics and multijets."""
    return view.headline._replace(method="gnn-cut", scenario=PAPER)


def decays(view: GridView) -> dict[str, Point]:
    """Each decay of Phi, by its title."""
    return {f"Φ → {decay}": {DECAY: decay} for decay in view.search.scan[DECAY]}


def benchmark_lines(view: GridView) -> dict[str, Point]:
    """The same, at the mass of Phi that lies nearest to the benchmark's."""
    mass = min(view.values(PHI_MASS).tolist(), key=lambda mass: abs(mass - BENCHMARK_PHI_GEV))
    return {f"Φ({mass:g}) → {fixed[DECAY]}": {PHI_MASS: mass, **fixed} for fixed in decays(view).values()}


def mass_text(mass_gev: float | None) -> str:
    return "off the grid" if mass_gev is None else f"{mass_gev:.0f}"
