"""Writes a model as the Python files of a UFO folder."""

from collections import defaultdict
from collections.abc import Iterable

from lhcreach.theory.model import Interaction, Model, Particle

KINDS = {
    "Parameter": "parameters",
    "Particle": "particles",
    "CouplingOrder": "orders",
    "Coupling": "couplings",
    "Lorentz": "lorentz",
    "Vertex": "vertices",
    "Function": "functions",
}
LIBRARY = """class Entry:
    def __init__(self, **fields):
        self.__dict__.update(fields)
        self.registry.append(self)

    def get(self, name):
        return getattr(self, name)

    def __str__(self):
        return self.name
""" + "".join(
    f"\n\nall_{plural} = []\n\n\nclass {kind}(Entry):\n    registry = all_{plural}\n"
    for kind, plural in KINDS.items()
)
PACKAGE = (
    "from . import coupling_orders, couplings, function_library, lorentz, parameters, particles, vertices\n"
    f"from .object_library import {', '.join(f'all_{plural}' for plural in KINDS.values())}\n"
    "gauge = [0]\n"
)
SPIN_LETTERS = {1: "S", 2: "F", 3: "V"}


def _module(kind: str, entries: Iterable[str], imports: str = "") -> str:
    return "\n".join(
        (f"from .object_library import {kind}", imports and f"from . import {imports}", *entries, "")
    )


def _parameters(model: Model) -> Iterable[str]:
    for item in model.inputs:
        yield (
            f"{item.name} = Parameter(name={item.name!r}, nature='external', type='real', value={item.value!r}, "
            f"texname={item.name!r}, lhablock={item.block!r}, lhacode=[{item.code}])"
        )
    for name, value in {"ZERO": "0.0", **model.derived}.items():
        yield f"{name} = Parameter(name={name!r}, nature='internal', type='real', value={value!r}, texname={name!r})"


def _states(model: Model) -> dict[str, Particle]:
    """Particles and antiparticles, by name."""
    states: dict[str, Particle] = {}
    for p in model.particles:
        color = -p.color if p.color == 3 else p.color
        anti = Particle(-p.pdg, p.antiname, p.name, p.spin, color, -p.charge, p.mass, p.width)
        states |= {p.name: p} if p.name == p.antiname else {p.name: p, p.antiname: anti}
    return states


def _variable(state: Particle) -> str:
    return f"{'anti' if state.pdg < 0 else 'p'}{abs(state.pdg)}"


def _particle(p: Particle) -> str:
    return (
        f"{_variable(p)} = Particle(pdg_code={p.pdg}, name={p.name!r}, antiname={p.antiname!r}, spin={p.spin}, "
        f"color={p.color}, charge={float(p.charge)!r}, mass=parameters.{p.mass}, width=parameters.{p.width}, "
        f"texname={p.name!r}, antitexname={p.antiname!r}, line={'straight' if p.spin == 2 else 'wavy'!r}, "
        f"propagating=True, goldstoneboson=False, selfconjugate={p.name == p.antiname})"
    )


def _feynman_rules(model: Model) -> dict[str, str]:
    """One vertex per set of particles and orders, with one coupling per colour and Lorentz structure."""
    states = _states(model)
    groups: dict[object, list[Interaction]] = defaultdict(list)
    for rule in model.interactions:
        groups[rule.particles, rule.orders].append(rule)
    structures: dict[tuple[tuple[int, ...], str], str] = {}
    couplings: dict[tuple[str, tuple[tuple[str, int], ...]], str] = {}
    vertices = []
    for number, rules in enumerate(groups.values(), start=1):
        legs = [states[name] for name in rules[0].particles]
        spins = tuple(leg.spin for leg in legs)
        colors, lorentz = (
            list(dict.fromkeys(r.color for r in rules)),
            list(dict.fromkeys(r.lorentz for r in rules)),
        )
        prefix = "".join(SPIN_LETTERS[spin] for spin in spins)
        names = [structures.setdefault((spins, text), f"{prefix}{len(structures) + 1}") for text in lorentz]
        cells: dict[tuple[int, int], list[str]] = defaultdict(list)
        for rule in rules:
            cells[colors.index(rule.color), lorentz.index(rule.lorentz)].append(f"({rule.coupling})")
        keys = {
            cell: (f"complex(0,1)*({' + '.join(parts)})", rules[0].orders) for cell, parts in cells.items()
        }
        table = [
            f"{cell}: couplings.{couplings.setdefault(key, f'GC_{len(couplings) + 1}')}"
            for cell, key in keys.items()
        ]
        vertices.append(
            f"V_{number} = Vertex(name='V_{number}', color={colors!r}, couplings={{{', '.join(table)}}}, "
            f"particles=[{', '.join(f'particles.{_variable(leg)}' for leg in legs)}], "
            f"lorentz=[{', '.join(f'lorentz.{name}' for name in names)}])"
        )
    return {
        "vertices.py": _module("Vertex", vertices, "couplings, lorentz, particles"),
        "lorentz.py": _module(
            "Lorentz",
            (
                f"{n} = Lorentz(name={n!r}, spins={list(s)}, structure={t!r})"
                for (s, t), n in structures.items()
            ),
        ),
        "couplings.py": _module(
            "Coupling",
            (f"{n} = Coupling(name={n!r}, value={v!r}, order={dict(o)})" for (v, o), n in couplings.items()),
        ),
    }


def ufo_files(model: Model) -> dict[str, str]:
    """The text of each file of the UFO folder, by name."""
    orders = (
        f"{o.name} = CouplingOrder(name={o.name!r}, hierarchy={o.hierarchy}, expansion_order={o.most}, "
        "perturbative_expansion=0)"
        for o in model.orders
    )
    return {
        "__init__.py": PACKAGE,
        "object_library.py": LIBRARY,
        "function_library.py": "",
        "coupling_orders.py": _module("CouplingOrder", orders),
        "parameters.py": _module("Parameter", _parameters(model)),
        "particles.py": _module("Particle", map(_particle, _states(model).values()), "parameters"),
        **_feynman_rules(model),
    }
