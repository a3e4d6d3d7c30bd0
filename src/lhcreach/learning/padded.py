"""Graph layers on a padded batch, for a GPU. No shape depends on a value, and every sum has a fixed order."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from lhcreach.learning.layers import Layer, mean_of


class PaddedGraphs(NamedTuple):
    nodes: Tensor
    """(events, nodes, inputs)"""
    links: Tensor
    """(events, layers, targets, sources): whether the target hears the source."""
    hearing: Tensor
    """(events, layers, nodes): the others keep their state."""
    read: Tensor
    """(events, nodes): those that the readout averages."""


def plain_graphs(nodes: Tensor, adjacency: Tensor, real: Tensor, layers: int) -> PaddedGraphs:
    """From the arrays of ``Graphs.padded``."""
    links = (adjacency & real[:, None, :] & real[:, :, None])[:, None].expand(-1, layers, -1, -1)
    return PaddedGraphs(nodes.where(real[..., None], 0), links, real[:, None].expand(-1, layers, -1), real)


def typed_graphs(types: Sequence[Tensor], counts: Tensor, readout: Tensor, bits: Tensor) -> PaddedGraphs:
    """From the arrays of ``Graphs.packed``, with each type's nodes embedded."""
    size, device = bits.shape[2], bits.device
    real = [torch.arange(own.shape[1], device=device) < counts[:, t, None] for t, own in enumerate(types)]
    read = torch.cat([own & readout[:, t, None] for t, own in enumerate(real)], dim=1)
    order = torch.cat(real, dim=1).byte().argsort(dim=1, descending=True, stable=True)[:, :size]
    nodes = torch.cat(list(types), dim=1).take_along_dim(order[..., None], dim=1)
    shifts = torch.arange(8, dtype=bits.dtype, device=device)
    links = (bits[..., None] >> shifts & 1).flatten(3)[..., :size].bool()
    return PaddedGraphs(nodes, links, links.any(dim=3), read.gather(1, order))


def propagate_padded(graphs: PaddedGraphs, layers: Sequence[Layer], residual: bool) -> Tensor:
    """(events, width), as ``propagate`` gives them."""
    nodes = graphs.nodes
    for layer, links, hearing in zip(layers, graphs.links.unbind(1), graphs.hearing.unbind(1), strict=True):
        states = layer(nodes, links | hearing.diag_embed() if layer.loops else links)
        if states.shape == nodes.shape:
            states = torch.where(hearing[..., None], nodes + states if residual else states, nodes)
        nodes = states
    return mean_of(nodes, graphs.read[:, None])[:, 0]
