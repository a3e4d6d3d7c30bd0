"""The assignment of jets in section 3 of arXiv:1807.02130."""

import awkward as ak

from lhcreach.analysis import derive


def assign_b_jets(objects: ak.Array) -> dict[str, ak.Array]:
    """Of the four leading jets, ``b1`` is nearest to ``l1``, and ``b2`` the nearest of the rest to ``l2``.

    The two that remain are the additional jets, by falling transverse momentum.
    """
    return derive(
        objects,
        {
            "l1": "leptons[0]",
            "l2": "leptons[1]",
            "b1": "nearest(jets[:4], l1)",
            "b2": "nearest(without(jets[:4], b1), l2)",
            "add1": "without(jets[:4], b1, b2)[0]",
            "add2": "without(jets[:4], b1, b2)[1]",
        },
    )
