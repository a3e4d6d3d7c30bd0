"""Lists each node once for every helicity choice of the particles that it depends on."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from lhcreach.records.arrays import Ints
from lhcreach.simulation.amplitudes.expansion import Expansion
from lhcreach.simulation.amplitudes.shim import WIDTH, Signature, Table, run_table

HELICITY_STATES = 5


def components(expansion: Expansion) -> list[tuple[int, int]]:
    """The (coefficient, power of g_s) pairs into which the amplitude splits."""
    return sorted(
        {(term.coefficient, term.power) for terms in expansion.amplitudes.values() for term in terms}
    )


def _flow_factors(expansion: Expansion, flows: Sequence[Any]) -> dict[tuple[int, int, int], complex]:
    """The factor of each (component, colour flow, node)."""
    place = {component: n for n, component in enumerate(components(expansion))}
    factors: dict[tuple[int, int, int], complex] = defaultdict(complex)
    for flow, amplitudes in enumerate(flows):
        for amplitude, size, imaginary in amplitudes:
            for term in expansion.amplitudes[amplitude]:
                factors[place[term.coefficient, term.power], flow, term.node] += (
                    term.factor * size * 1j**imaginary
                )
    return {key: factor for key, factor in factors.items() if factor}


def _table(
    expansion: Expansion, flows: Sequence[Any], helicities: Ints, signatures: Sequence[Signature]
) -> Table:
    """Outputs are (components, helicities, colour flows)."""
    wave_size = 18 if any(set(node.routine) & set("TR") for node in expansion.nodes) else 6
    codes: list[Ints] = []
    places: list[Ints] = []
    blocks, couplings, reals, used = [], [0j], [0.0], 0
    for node in expansion.nodes:
        if node.leg is None:
            code = np.sum([codes[n] for n in node.inputs], axis=0)
        else:
            code = (helicities[:, node.leg] + 2) * HELICITY_STATES**node.leg
        _, first, variant = np.unique(code, return_index=True, return_inverse=True)
        size = 1 if node.is_amplitude else wave_size
        codes.append(code)
        places.append(used + size * variant)
        used += size * len(first)
        operands: list[Any] = [places[n][first] for n in node.inputs] or [
            node.leg,
            helicities[first, node.leg],
            node.flow,
        ]
        block = np.zeros((len(first), WIDTH), np.int32)
        head: list[Any] = [
            signatures.index(Signature.of(node)),
            places[-1][first],
            len(couplings),
            len(reals),
        ]
        for column, values in enumerate((*head, *operands)):
            block[:, column] = values
        blocks.append(block)
        couplings += node.couplings
        reals += node.reals
    count = len(helicities)
    factors = _flow_factors(expansion, flows)
    links = [
        np.c_[(part * count + np.arange(count)) * len(flows) + flow, places[node]]
        for part, flow, node in factors
    ]
    return Table(
        rows=np.concatenate(blocks),
        couplings=np.array(couplings, np.complex128),
        reals=np.array(reals),
        links=np.concatenate([np.zeros((0, 2)), *links]).astype(np.int32),
        factors=np.repeat(np.array(list(factors.values()), np.complex128), count),
        workspace=used,
        shape=(len(components(expansion)), count, len(flows)),
    )


def _without_unused_rows(table: Table, signatures: Sequence[Signature]) -> Table:
    needed, kept = set(table.links[:, 1].tolist()), []
    for number, (routine, result, _, _, *operands) in reversed(list(enumerate(table.rows.tolist()))):
        if result in needed:
            needed.update(operands[: signatures[routine].inputs])
            kept.append(number)
    return replace(table, rows=table.rows[kept[::-1]])


def schedule(
    expansion: Expansion, subprocess: Mapping[str, Any], signatures: Sequence[Signature], shim: Path
) -> Table:
    """Leaves out what is exactly zero for random momenta, as chirality makes it for every event."""
    helicities = np.array(subprocess["helicities"])
    probe = np.random.default_rng(0).uniform(-300, 300, (1, helicities.shape[1], 4))
    probe[..., 0] = np.linalg.norm(probe[..., 1:], axis=-1) + 200
    outputs, _ = run_table(shim, _table(expansion, subprocess["flows"], helicities, signatures), probe)
    alive = (outputs[0] != 0).any(axis=(0, 2))
    table = _table(expansion, subprocess["flows"], helicities[alive], signatures)
    nonzero = run_table(shim, table, probe)[1][table.links[:, 1]] != 0
    return _without_unused_rows(
        replace(table, links=table.links[nonzero], factors=table.factors[nonzero]), signatures
    )
