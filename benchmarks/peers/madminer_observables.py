"""The 18 observables in MadMiner, as a program for its own environment. It takes a file, and prints its seconds."""

import sys
import time
from functools import partial, reduce
from operator import add
from pathlib import Path

import numpy as np
from madminer.models import Observable
from madminer.utils.interfaces.delphes_root import parse_delphes_root_file

PAIRS = (("l1", "l2"), ("b1", "b2"), ("b1", "l1"), ("b2", "l2"), ("add1", "add2"))
SYSTEMS = (*PAIRS, ("b1", "b2", "add1", "add2"), ("l1", "l2", "b1", "b2", "add1", "add2"))


def value(formula, names, leptons, _photons, jets, met):
    """NaN where the event fails a cut."""
    if len(leptons) != 2 or met.pt <= 30 or len(jets) < 4 or sum(bool(jet.b_tag) for jet in jets) < 2:
        return np.nan
    named, rest = {"l1": leptons[0], "l2": leptons[1]}, list(jets[:4])
    for jet, lepton in (("b1", "l1"), ("b2", "l2")):
        named[jet] = rest.pop(int(np.argmin([other.deltaR(named[lepton]) for other in rest])))
    named["add1"], named["add2"] = rest
    return formula([named[name] for name in names])


def main(path):
    formulas = {f"dr_{a}_{b}": (lambda two: two[0].deltaR(two[1]), (a, b)) for a, b in PAIRS}
    formulas |= {f"m_{'_'.join(names)}": (lambda parts: reduce(add, parts).mass, names) for names in SYSTEMS}
    formulas |= {f"pt_{name}": (lambda one: one[0].pt, (name,)) for name in SYSTEMS[-1]}
    observables = {name: Observable(name, partial(value, *own), None, True) for name, own in formulas.items()}
    acceptance = {
        f"acceptance_{bound}_{kind}": edge
        for kind, edges in (("e", (20, 2.4)), ("mu", (20, 2.4)), ("j", (30, 2.5)))
        for bound, edge in zip(("pt_min", "eta_max"), edges, strict=True)
    }
    start = time.process_time()
    found, _, _ = parse_delphes_root_file(str(path), observables, [], **acceptance)
    print(time.process_time() - start)
    np.savez(path.with_suffix(".npz"), **found)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
