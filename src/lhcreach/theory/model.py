"""A Lagrangian as plain data, in the conventions of the UFO format (arXiv:1108.2040)."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Particle:
    """``spin`` is 2s + 1; ``mass`` and ``width`` name parameters."""

    pdg: int
    name: str
    antiname: str
    spin: int
    color: int
    charge: float
    mass: str = "ZERO"
    width: str = "ZERO"


@dataclass(frozen=True)
class Input:
    """A parameter of the parameter card."""

    name: str
    value: float
    block: str
    code: int


@dataclass(frozen=True)
class Interaction:
    """One colour and Lorentz structure of a Feynman rule. All particles are outgoing."""

    particles: tuple[str, ...]
    color: str
    lorentz: str
    coupling: str
    """The rule's factor, without its ``i``."""
    orders: tuple[tuple[str, int], ...]


@dataclass(frozen=True)
class Order:
    """A coupling order. By default MadGraph keeps the diagrams with the least sum of ``hierarchy``."""

    name: str
    hierarchy: int
    most: int = 99


@dataclass(frozen=True)
class Model:
    particles: tuple[Particle, ...]
    inputs: tuple[Input, ...]
    derived: Mapping[str, str]
    """Real parameters as expressions of the inputs and of earlier entries."""
    orders: tuple[Order, ...]
    interactions: tuple[Interaction, ...]
    decays: tuple[str, ...] = ()
    """Every decay of the particles whose widths the coefficients change."""
