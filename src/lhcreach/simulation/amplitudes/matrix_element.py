"""A compiled process, and the terms of its squared matrix element."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lhcreach.cache import digest
from lhcreach.records.arrays import Floats
from lhcreach.records.terms import quadratic_terms
from lhcreach.simulation.amplitudes.couplings import (
    Couplings,
    Directions,
    along,
    generic_point,
    model_alpha_s,
    probe_points,
)
from lhcreach.simulation.amplitudes.expansion import expand
from lhcreach.simulation.amplitudes.schedule import components, schedule
from lhcreach.simulation.amplitudes.shim import SOURCE, Signature, Table, compile_shim, run_table
from lhcreach.simulation.madgraph_bridge import ask_madgraph, process_commands
from lhcreach.simulation.programs import Job, Workshop
from lhcreach.simulation.ufo_model import Ufo

BATCH_BYTES = 1 << 21


@dataclass(frozen=True)
class ElementRequest:
    """All that determines a compiled matrix element."""

    ufo: Ufo
    process: tuple[str, ...]
    define: Mapping[str, str]
    directions: Directions = field(default_factory=dict)

    def key(self, workshop: Workshop) -> str:
        parts = (self.process, self.define, list(self.directions.items()))
        return digest(self.ufo.key, parts, SOURCE, workshop.toolchain.versions()["madgraph"])


class Flavours(NamedTuple):
    """The particles of one subprocess, in the order of its momenta."""

    incoming: tuple[int, ...]
    outgoing: tuple[tuple[int, tuple[int, ...]], ...]
    """Each with the decayed particles that it came from, nearest first."""


@dataclass(frozen=True)
class Subprocess:
    """Flavour choices that share one matrix element."""

    flavours: tuple[Flavours, ...]
    components: tuple[tuple[int, int], ...]
    color_root: Floats
    """(flows, flows): times its transpose, the colour matrix over the averaging and symmetry factors."""
    table: Table


@dataclass(frozen=True)
class MatrixElement:
    shim: Path
    coefficients: tuple[str, ...]
    alpha_s: float
    """At which the couplings were evaluated."""
    subprocesses: tuple[Subprocess, ...]

    @property
    def key(self) -> str:
        return self.shim.parent.name

    @property
    def terms(self) -> tuple[str, ...]:
        return quadratic_terms(self.coefficients)

    def inert_coefficients(self) -> list[str]:
        entering = {coefficient for sub in self.subprocesses for coefficient, _ in sub.components}
        return [name for place, name in enumerate(self.coefficients, start=1) if place not in entering]

    def evaluate(self, sub: Subprocess, momenta: Floats, alpha_s: Floats) -> Floats:
        """The terms (choices, events, terms) for momenta (events, particles, 4) and alpha_s (choices, events)."""
        size = len(self.coefficients) + 1
        coefficient, power = np.array(sub.components, dtype=int).reshape(-1, 2).T
        growth = (alpha_s[..., None] / self.alpha_s) ** (power / 2)
        mixing = growth[..., None] * np.eye(size)[coefficient]
        gram = mixing.swapaxes(-1, -2) @ self._gram(sub, momenta) @ mixing
        first, second = np.triu_indices(size)
        return np.asarray(gram[..., first, second] * np.where(first == second, 1, 2))

    def _gram(self, sub: Subprocess, momenta: Floats) -> Floats:
        """(events, components, components), summed over helicities and colours."""
        count, helicities, colors = sub.table.shape
        gram = np.zeros((len(momenta), count, count))
        step = 1 + BATCH_BYTES // (16 * count * helicities * colors + 1)
        root = np.kron(sub.color_root, np.eye(2))
        for start in range(0, len(momenta) * bool(count * helicities), step):
            flows, _ = run_table(self.shim, sub.table, momenta[start : start + step])
            vectors = (flows.view(float).reshape(-1, 2 * colors) @ root).reshape(len(flows), count, -1)
            gram[start : start + step] = vectors @ vectors.swapaxes(1, 2)
        return gram


def _build(entry: Path, job: Job, exported: Mapping[str, Any], couplings: Couplings) -> None:
    expansions = [expand(sub["calls"], couplings) for sub in exported["subprocesses"]]
    signatures = sorted({Signature.of(node) for expansion in expansions for node in expansion.nodes})
    compile_shim(signatures, job.folder / "process" / "Source" / "DHELAS", job, entry / "shim.so")
    # The loader knows a library by its path, so this process probes a copy that no other build can share.
    probed = job.folder / "shim.so"
    described = []
    for number, (expansion, sub) in enumerate(zip(expansions, exported["subprocesses"], strict=True)):
        values, vectors = np.linalg.eigh(np.array(sub["color_matrix"]) / sub["denominator"])
        table = schedule(expansion, sub, signatures, probed)
        np.savez(entry / f"{number}.npz", color_root=vectors * np.sqrt(values.clip(0)), **table.arrays())
        described.append({"flavours": sub["flavours"], "components": components(expansion)})
    (entry / "subprocesses.json").write_text(json.dumps(described))


def _load_subprocess(described: Mapping[str, Any], path: Path) -> Subprocess:
    arrays = dict(np.load(path))
    color_root = arrays.pop("color_root")
    flavours = (
        Flavours(tuple(item["incoming"]), tuple((pdg, tuple(line)) for pdg, line in item["outgoing"]))
        for item in described["flavours"]
    )
    table = Table(
        **{**arrays, "workspace": int(arrays["workspace"]), "shape": tuple(arrays["shape"].tolist())}
    )
    return Subprocess(tuple(flavours), tuple(map(tuple, described["components"])), color_root, table)


def compile_matrix_element(request: ElementRequest, workshop: Workshop) -> MatrixElement:
    """From the cache where it is there."""
    key, ufo, directions = request.key(workshop), request.ufo, request.directions

    def fill(entry: Path) -> None:
        with workshop.job(
            "amplitudes", key, f"Compiling the matrix element of '{request.process[0]}'"
        ) as job:
            exported = ask_madgraph(
                job,
                workshop.toolchain,
                "export_amplitudes",
                model=along(ufo, directions, generic_point(directions)).place(job),
                commands=process_commands(request.process, request.define),
                points=[[asdict(item) for item in point.inputs] for point in probe_points(ufo, directions)],
            )
            _build(entry, job, exported, Couplings(directions, exported["values"]))

    entry = workshop.cache.build("amplitudes", key, fill)
    described = json.loads((entry / "subprocesses.json").read_text())
    subprocesses = (_load_subprocess(item, entry / f"{number}.npz") for number, item in enumerate(described))
    return MatrixElement(entry / "shim.so", tuple(directions), model_alpha_s(ufo), tuple(subprocesses))
