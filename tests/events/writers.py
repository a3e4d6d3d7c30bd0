"""Small event files of our own making."""

import awkward as ak
import numpy as np
import pyhepmc
import uproot

PARAM_CARD = """Block mass
    6 1.730000e+02 # MT
Block eft
    1 {a:e} # cA
    2 {b:e} # cB
    3 0.000000e+00 # cIdle
DECAY 6 1.5 # WT
"""


def lhe_event(seed, weight, further=None, attributes=""):
    """u u~ > b b~ mu- nu~, with momenta that depend on the seed."""
    momenta = np.random.default_rng(seed).normal(0, 60, (4, 3))
    momenta[3, :2] = -momenta[:3, :2].sum(axis=0)
    energies = np.linalg.norm(momenta, axis=1)
    plus, minus = (energies.sum() + sign * momenta[:, 2].sum() for sign in (1, -1))
    rows = [(2, -1, 0, 0, 0, plus / 2, plus / 2), (-2, -1, 0, 0, 0, -minus / 2, minus / 2)]
    rows += [(pdg, 1, 1, *p, e) for pdg, p, e in zip((5, 21, 13, -14), momenta, energies, strict=True)]
    lines = [f"<event{attributes}>", f" 6 1 {weight:+.7e} 9.1e+01 7.5e-03 1.18e-01"]
    for pdg, status, mother, *numbers in rows:
        text = " ".join(f"{value:+.10e}" for value in numbers)
        lines.append(f" {pdg} {status} {mother} {2 * mother} 0 0 {text} 0.0e+00 0. 9.")
    if further:
        lines += ["<rwgt>", *(f"<wgt id='{name}'> {w:+.7e} </wgt>" for name, w in further.items()), "</rwgt>"]
    return "\n".join([*lines, "</event>\n"])


def lhe_text(weights, xsec, *, strategy=-4, card="", header="", further=None, seed=0, error=0.0):
    """``further`` maps ids to one weight per event; None leaves that event's out."""
    events = [
        lhe_event(
            (seed, row),
            weight,
            {name: values[row] for name, values in (further or {}).items() if values[row] is not None},
        )
        for row, weight in enumerate(weights)
    ]
    return (
        f'<LesHouchesEvents version="3.0">\n<header>\n<MGRunCard>\n{card}\n</MGRunCard>\n{header}</header>\n'
        f"<init>\n2212 2212 6.5e+03 6.5e+03 0 0 247000 247000 {strategy} 1\n{xsec:.7e} {error:e} 1.0 1\n"
        f"</init>\n{''.join(events)}</LesHouchesEvents>\n"
    )


def write(path, text):
    path.write_bytes(text.encode())
    return path


def true_terms(events, seed=0):
    """(events, 6) for 1, a, b, a*a, a*b, b*b: the square of an amplitude that is linear in a and b."""
    one, a, b = np.random.default_rng(seed).normal([[2], [0], [0]], 0.3, (3, events))
    return np.stack([one * one, 2 * one * a, 2 * one * b, a * a, 2 * a * b, b * b], axis=1)


def at(terms, a, b):
    return terms @ [1, a, b, a * a, a * b, b * b]


FULL_BASIS = [(1, 0), (2, 0), (0, 1), (0, -1), (1, 1)]


def reweighted(points, generated=(0, 0), events=12, seed=0, spell="set param_card eft {index} {value}"):
    """The arguments of `lhe_text` for a reweighted run, and the true terms in pb."""
    terms = true_terms(events, seed)
    declared = ""
    for place, point in enumerate(points):
        changes = [
            spell.format(index=index, name=name, value=value)
            for index, name, value, original in zip((1, 2), ("cA", "cB"), point, generated, strict=True)
            if value != original
        ]
        declared += f"<weight id='p{place}'>" + "\n".join(changes) + "</weight>\n"
    header = f"<slha>\n{PARAM_CARD.format(a=generated[0], b=generated[1])}</slha>\n"
    header += f"<initrwgt>\n<weightgroup name='mg_reweighting'>\n{declared}</weightgroup>\n</initrwgt>\n"
    weights = at(terms, *generated)
    further = {f"p{place}": list(at(terms, *point)) for place, point in enumerate(points)}
    run = {"weights": weights, "xsec": weights.mean(), "header": header, "further": further, "seed": seed}
    return run, terms / events


def write_delphes(path, events=6, *, jets="Jet", btag=1, event=None, weights=None, seed=0):
    """Event i has i % 3 jets, in order of rising pT, and one muon."""
    rng = np.random.default_rng(seed)
    counts = np.arange(events) % 3

    def lists(values, sizes):
        return ak.unflatten(np.asarray(values), sizes)

    def momenta(sizes):
        total = int(np.sum(sizes))
        columns = {
            "PT": 20.0 + np.arange(total),
            "Eta": rng.normal(size=total),
            "Phi": rng.uniform(-3, 3, total),
        }
        return {name: lists(values.astype(np.float32), sizes) for name, values in columns.items()}

    ones, total = np.ones(events, int), counts.sum()
    tags = {"BTag": np.full(total, btag, np.uint32), "Flavor": np.full(total, 5, np.uint32)}
    branches = {
        "Event": {
            name: lists(np.broadcast_to(np.float32(values), events).copy(), ones)
            for name, values in ({"Weight": 1.0} | (event or {})).items()
        },
        jets: momenta(counts) | {name: lists(values, counts) for name, values in tags.items()},
        "Muon": momenta(ones) | {"Charge": lists(-ones.astype(np.int32), ones)},
        "MissingET": {"MET": momenta(ones)["PT"], "Phi": momenta(ones)["Phi"]},
    }
    if weights is not None:
        branches["Weight"] = {"Weight": lists(np.float32(weights).ravel(), ones * np.shape(weights)[1])}
    arrays = {name: ak.zip(leaves) for name, leaves in branches.items()}
    with uproot.recreate(path) as file:
        types = {name: array.type.content for name, array in arrays.items()}
        file.mktree("Delphes", types, field_name=lambda outer, inner: f"{outer}.{inner}").extend(arrays)
    return path


def write_hepmc(path, events, *, weights=None, xsec=None, kind="hepmc3", unit=pyhepmc.Units.GEV):
    """Each event is a list of (pdg, status, pT, eta, phi), with the mother's place as an optional sixth.

    ``weights`` maps names to one value per event.
    """
    run = pyhepmc.GenRunInfo()
    run.weight_names = list(weights or {})
    with pyhepmc.open(path, "w", format=kind) as file:
        for row, particles in enumerate(events):
            event = pyhepmc.GenEvent(pyhepmc.Units.GEV, pyhepmc.Units.MM)
            event.run_info, event.event_number = run, row
            event.weights = [values[row] for values in (weights or {}).values()]
            vertex = pyhepmc.GenVertex()
            for sign in (1, -1):
                vertex.add_particle_in(pyhepmc.GenParticle((0, 0, sign * 6500, 6500), 2212, 4))
            vertices, written = {None: vertex}, []
            for pdg, status, pt, eta, phi, mother in ((*particle, None)[:6] for particle in particles):
                momentum = pt * np.array([np.cos(phi), np.sin(phi), np.sinh(eta), np.cosh(eta)])
                written.append(pyhepmc.GenParticle(tuple(momentum), pdg, status))
                if mother not in vertices:
                    vertices[mother] = pyhepmc.GenVertex()
                    vertices[mother].add_particle_in(written[mother])
                vertices[mother].add_particle_out(written[-1])
            for vertex in vertices.values():
                event.add_vertex(vertex)
            if xsec is not None:
                estimate = pyhepmc.GenCrossSection()
                event.cross_section = estimate
                estimate.set_cross_section(xsec[row], 0.1)
            event.set_units(unit, pyhepmc.Units.MM)
            file.write(event)
    return path


def dijets(events):
    return [
        [(211, 1, 50.0 + row, 0.3, 1.0), (-211, 1, 50.0 + row, -0.5, 1.0 - np.pi)] for row in range(events)
    ]
