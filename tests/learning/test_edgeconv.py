import numpy as np
import pytest
import torch
from torch_geometric.data import Batch

from benchmarks.edgeconv import NETWORK, PeerNetwork, peer_graphs
from lhcreach.learning.modules import GraphNetwork


@pytest.fixture
def graphs():
    """Directed, with lone nodes, graphs of one node, and an empty graph at either end."""
    rng = np.random.default_rng(0)
    real = np.arange(9) < np.r_[0, 1, 9, rng.integers(2, 10, 20), 0][:, None]
    adjacency = (rng.random((24, 9, 9)) < 0.3) & real[:, :, None] & real[:, None, :]
    return [torch.from_numpy(x) for x in (rng.normal(size=(24, 9, 6)).astype(np.float32), adjacency, real)]


@pytest.fixture
def network():
    torch.manual_seed(0)
    return GraphNetwork(6, NETWORK, 3)


def close(found, expected):
    torch.testing.assert_close(found, expected, rtol=0, atol=1e-5 * expected.abs().max().item())


def test_outputs_and_gradients_equal_pytorch_geometric(graphs, network):
    peer, batch = PeerNetwork(network), Batch.from_data_list(peer_graphs(*(x.numpy() for x in graphs)))
    for nodes in (graphs[0], batch.x):
        nodes.requires_grad_()
    ours, theirs, direction = network(*graphs), peer(batch), torch.randn(24, 3)
    close(ours, theirs)
    ours.backward(direction)
    theirs.backward(direction)
    close(graphs[0].grad[graphs[2]], batch.x.grad)
    for layer, other in zip(network.convolutions, peer.convolutions, strict=True):
        close(torch.cat([layer.phi.weight.grad, layer.theta.weight.grad], dim=1), other.nn[0].weight.grad)
        close(layer.phi.bias.grad, other.nn[0].bias.grad)


def test_a_score_ignores_node_order_padding_and_batch(graphs, network):
    nodes, adjacency, real = graphs
    expected, order = network(*graphs), torch.randperm(9)
    close(network(nodes[:, order], adjacency[:, order][:, :, order], real[:, order]), expected)
    pad = torch.nn.functional.pad
    padded = (
        pad(nodes, (0, 0, 0, 3), value=torch.nan),
        pad(adjacency, (0, 3, 0, 3), value=True),
        pad(real, (0, 3)),
    )
    close(network(*padded), expected)
    close(torch.cat([network(*(x[[row]] for x in graphs)) for row in range(24)]), expected)


def test_the_path_for_other_devices_agrees(graphs, network):
    results = network(*graphs), network.head(network.pooled(*graphs))
    close(*results)
    slopes = (torch.autograd.grad(result.square().sum(), list(network.parameters())) for result in results)
    for pair in zip(*slopes, strict=True):
        close(*pair)
