import awkward as ak
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from benchmarks.gatv2 import hadronic_events
from lhcreach import Graphs, UserError, nearest_neighbours
from lhcreach.learning.features import Scaling
from lhcreach.studies.vlq.graph import event_graph

JETS = ak.Array([[{"pt": 1.0}, {"pt": 2.0}], []])


def edges_of(links):
    """(source, target) pairs from one event's (targets, bytes)."""
    return set(map(tuple, np.argwhere(np.unpackbits(links, axis=1, bitorder="little").T).tolist()))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 9), min_size=1, max_size=4), st.integers(0, 5), st.integers(0, 100))
def test_neighbours_are_those_of_a_tree_that_is_periodic_in_phi(counts, k, seed):
    eta, phi = np.random.default_rng(seed).uniform(0, 2 * np.pi, (2, sum(counts)))
    objects = ak.unflatten(ak.Array({"eta": eta, "phi": phi - np.pi}), counts)
    events = np.split(np.column_stack([eta, phi]), np.cumsum(counts)[:-1])
    for points, edges in zip(events, nearest_neighbours(objects, k).tolist(), strict=True):
        _, nearest = KDTree(points, boxsize=[100, 2 * np.pi]).query(points, range(1, k + 2))
        expected = [(j, i) for i, row in enumerate(nearest) for j in row[1:] if j < len(points)]
        assert [(edge["source"], edge["target"]) for edge in edges] == expected


def test_the_vlq_graph_has_the_nodes_and_the_four_steps_of_the_paper():
    events = hadronic_events(3)
    *types, counts, readout, links = event_graph(events, neighbours=1, jets=3, fatjets=1).packed(5)
    assert [nodes.shape[2] for nodes in types] == [3, 15, 4, 2, 1]
    assert counts.tolist() == [[3, 1, 4, 1, 1]] * 3 and readout.tolist() == [[0, 0, 0, 0, 1]] * 3
    fatjet, objects = events.fatjets[1, 0], ak.concatenate([events.jets[1, :3], events.fatjets[1, :1]])
    assert types[2][1, :, 1] == pytest.approx(objects.pt.tolist())
    assert types[1][1, 0, [4, 9]] == pytest.approx(
        [fatjet.pt * np.sinh(fatjet.eta), fatjet.tau2 / fatjet.tau1]
    )
    assert types[3][1, 0] == pytest.approx([events.ht[1], events.met.pt[1]])
    auxiliary, shared, whole, token = range(4), range(4, 8), 8, 9
    near = {(edge.source, edge.target) for edge in nearest_neighbours(objects[None], 1)[0]}
    near |= {pair for node in auxiliary for pair in ((node, whole), (whole, node))}
    assert [edges_of(step) for step in links[1]] == [
        {(j, i) for i in shared for j in shared if i != j},
        set(zip(shared, auxiliary, strict=True)),
        near,
        near,
        {(node, token) for node in range(token)},
    ]


def test_each_type_is_scaled_alone_and_without_its_padding():
    features = event_graph(hadronic_events(200)).packed(4)
    *types, counts, _, _ = Scaling.fit(features)(features)
    for nodes, count in zip(types[:-1], counts.T, strict=False):
        values = nodes[np.arange(nodes.shape[1]) < count[:, None]]
        assert np.allclose(values.mean(axis=0), 0, atol=1e-4) and np.allclose(
            values.std(axis=0), 1, atol=1e-4
        )


def test_without_rounds_every_layer_joins_every_pair():
    *_, readout, links = Graphs({"jet": JETS, "token": 1}).packed(2)
    assert readout.all() and not links[1].any()
    assert edges_of(links[0, 0]) == edges_of(links[0, 1]) == {(0, 1), (0, 2), (1, 0), (1, 2), (2, 0), (2, 1)}


@pytest.mark.parametrize(
    ("graphs", "message"),
    [
        (Graphs({"jet": JETS}, readout="jets"), "Did you mean 'jet'"),
        (Graphs({"jet": JETS}, rounds=[[("jet", "top")]]), "'top' is not a type"),
        (Graphs({"jet": JETS}, rounds=[("jet", "jet")]), "A round is a list"),
        (Graphs({"jet": JETS}, rounds=[[]] * 3), "at least 3 'convolutions'"),
        (Graphs({"jet": JETS}, repeated=1), "no round 1"),
        (Graphs({"jet": JETS, "other": JETS[:1]}), "one entry for each event"),
        (Graphs({"jet": JETS, "many": 127}), "129 nodes"),
        (Graphs({"jet": JETS.pt}), "records of numbers"),
        (Graphs(JETS, ak.Array([[{"source": 0, "target": 2}], []])), "does not have"),
        (Graphs(JETS, ak.Array([[{"from": 0, "to": 1}], []])), "'source' and 'target'"),
    ],
)
def test_a_wrong_graph_is_explained(graphs, message):
    with pytest.raises(UserError, match=message):
        graphs.arrays(2)
