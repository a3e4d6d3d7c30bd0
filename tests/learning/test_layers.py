from pathlib import Path

import awkward as ak
import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch_geometric.data import Batch

from benchmarks.gatv2 import hadronic_events
from benchmarks.geometric import PeerNetwork, peer_graphs, peer_weights
from lhcreach import Graphs, UserError
from lhcreach.config.learning import Network
from lhcreach.learning.features import Scaling, joined
from lhcreach.learning.layers import LAYERS
from lhcreach.learning.modules import build_module
from lhcreach.learning.padded import propagate_padded
from lhcreach.learning.products import multiply
from lhcreach.studies.vlq.graph import event_graph

EVENTS = 24
each_layer = pytest.mark.parametrize("layer", LAYERS)


def close(found, expected, scale=None):
    scale = expected.abs().max().item() if scale is None else scale
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-5 * scale)


def tensors(features):
    return [torch.from_numpy(array) for array in features]


def module_for(features, **settings):
    """Weights away from their first values, so that no bias is zero."""
    torch.manual_seed(0)
    module = build_module(Network(graph="given", **settings), Scaling.fit(features).inputs, 3, Path())
    for parameter in module.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return module.eval()


def plain_graphs():
    """Directed, with loops, lone nodes, graphs of one node, and an empty graph at either end."""
    rng = np.random.default_rng(0)
    real = np.arange(9) < np.r_[0, 1, 9, rng.integers(2, 10, EVENTS - 4), 0][:, None]
    adjacency = (rng.random((EVENTS, 9, 9)) < 0.3) & real[:, :, None] & real[:, None, :]
    return rng.normal(size=(EVENTS, 9, 6)).astype(np.float32), adjacency, real


def typed_graphs():
    """Three rounds of random edges between three types, with the mean over one of them as the readout."""
    rng = np.random.default_rng(1)
    counts = rng.integers(6, size=(2, EVENTS)) * (np.arange(EVENTS) % 23 > 0)
    nodes = {
        name: ak.unflatten(ak.Array({field: rng.normal(size=count.sum()) for field in name}), count)
        for name, count in zip(("xy", "uvw"), counts, strict=True)
    }
    sizes = counts.sum(axis=0) + 1
    ends = rng.integers(sizes.repeat(sizes), size=(3, 2, sizes.sum()))
    rounds = [[ak.unflatten(ak.Array({"source": one, "target": other}), sizes)] for one, other in ends]
    return Graphs({**nodes, "token": 1}, rounds=rounds, readout="uvw").packed(3)


@each_layer
@pytest.mark.parametrize("residual", [False, True])
@pytest.mark.parametrize(
    ("graphs", "widths"), [(plain_graphs, (6, 20, 20, 32)), (typed_graphs, (20, 20, 20))]
)
def test_both_paths_equal_pytorch_geometric_in_output_and_gradient(layer, residual, graphs, widths):
    module = module_for(features := graphs(), layer=layer, convolutions=widths, residual=residual)
    peer, batch = PeerNetwork(module), Batch.from_data_list(peer_graphs(features))
    batch.x.requires_grad_()
    (expected := peer(batch)).backward(direction := torch.randn(EVENTS, 3))
    for fused in (True, False):
        module.zero_grad()
        (inputs := tensors(features))[0].requires_grad_()
        pooled = module.embed(*inputs) if fused else embedded_in_torch(module, inputs)
        close(logits := module.head(pooled), expected)
        logits.backward(direction)
        for ours, theirs in zip(module.layers, peer.convolutions, strict=True):
            scale = max(weight.grad.abs().max().item() for weight in theirs.parameters())
            for name, slope in peer_weights(ours, lambda weight: weight.grad).items():
                close(slope, theirs.get_parameter(name).grad, scale)
        if graphs is plain_graphs:
            close(inputs[0].grad[inputs[2]], batch.x.grad)
        else:
            for pair in zip(module.embeddings.parameters(), peer.embeddings.parameters(), strict=True):
                close(*(weight.grad for weight in pair))


def embedded_in_torch(module, inputs):
    return propagate_padded(module.padded(*inputs), module.layers, module.residual)


@each_layer
@pytest.mark.parametrize("graphs", [plain_graphs, typed_graphs])
def test_off_the_cpu_a_step_reads_no_value(layer, graphs):
    module = module_for(
        features := graphs(), layer=layer, convolutions=(16,) * 3, batch_norm=True, dropout=0.1
    )
    logits = module.to("meta").train()(*(tensor.to("meta") for tensor in tensors(features)))
    logits.sum().backward()
    assert logits.shape == (EVENTS, 3) and all(weight.grad.is_meta for weight in module.parameters())


@each_layer
def test_a_score_ignores_node_order_padding_and_batch(layer):
    module = module_for(plain_graphs(), layer=layer)
    nodes, adjacency, real = graphs = tensors(plain_graphs())
    expected, order = module(*graphs), torch.randperm(9)
    close(module(nodes[:, order], adjacency[:, order][:, :, order], real[:, order]), expected)
    pad = torch.nn.functional.pad
    padded = (
        pad(nodes, (0, 0, 0, 3), value=torch.nan),
        pad(adjacency, (0, 3, 0, 3), value=True),
        pad(real, (0, 3)),
    )
    close(module(*padded), expected)
    close(torch.cat([module(*(x[[row]] for x in graphs)) for row in range(EVENTS)]), expected)


@pytest.fixture(scope="module")
def vlq_features():
    """The same events, of which the last has no objects: together, with their objects reversed, and one by one."""
    events = hadronic_events(4, 0, 0)
    reversed_events = ak.Array(events)
    for name in ("jets", "fatjets"):
        events[name] = events[name][ak.local_index(events[name]) < np.array([12, 3, 4, 0])]
        reversed_events[name] = events[name][:, ::-1]
    parts = (events, reversed_events, *(events[row : row + 1] for row in range(len(events))))
    return [event_graph(part, fatjets=9).packed(5) for part in parts]


@each_layer
def test_so_does_the_score_of_a_graph_with_types(layer, vlq_features):
    together, reversed_order, *alone = vlq_features
    module = module_for(together, layer=layer, convolutions=(16,) * 5, batch_norm=True)
    scaling = Scaling.fit(together)
    expected, *others = (module(*tensors(scaling(x))) for x in (together, reversed_order, joined(alone)))
    assert expected.isfinite().all() and len(expected.unique(dim=0)) == len(expected)
    for found in (*others, torch.cat([module(*tensors(scaling(x))) for x in alone])):
        close(found, expected)


def test_attention_survives_scores_beyond_the_range_of_the_exponential():
    nodes, *rest = plain_graphs()
    module = module_for(features := (1e4 * nodes, *rest), layer="gatv2", convolutions=(16,))
    close(module(*tensors(features)), PeerNetwork(module)(Batch.from_data_list(peer_graphs(features))))


def test_a_training_batch_of_one_event_is_normalised_as_in_scoring():
    module = build_module(Network(batch_norm=True), 3, 2, Path())
    module(5 + torch.randn(50, 3))
    event = torch.randn(1, 3)
    close(module(event), module.eval()(event))


def test_types_need_layers_of_one_width():
    with pytest.raises(UserError, match="one width"):
        module_for(typed_graphs(), convolutions=(16, 16, 32))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 9), st.integers(1, 300), st.sampled_from([16, 32]), st.booleans(), st.sampled_from("CF")
)
def test_the_matrix_product_is_numpy_s_and_leaves_other_columns_alone(rows, depth, width, adding, order):
    rng = np.random.default_rng(depth)
    left, right, out = (
        rng.normal(size=s).astype(np.float32) for s in ((rows, depth + 2), (depth, 32), (rows, 48))
    )
    expected = out.copy()
    expected[:, :width] = adding * out[:, :width] + left[:, :depth] @ right[:, :width]
    multiply(np.asarray(left, order=order), right, out, width, adding)
    np.testing.assert_allclose(out, expected, atol=1e-4)
