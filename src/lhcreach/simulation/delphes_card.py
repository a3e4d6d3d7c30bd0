"""Reduces a Delphes card to the modules and branches that some collections need."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path

from lhcreach.config.files import read_text
from lhcreach.config.simulation import Detector
from lhcreach.errors import UserError, suggestion
from lhcreach.events.delphes import STANDARD_BRANCHES

DEEPEST_INCLUDE = 8


def _with_includes(path: Path, top: Path, depth: int = 0) -> str:
    """Delphes looks for a sourced file beside the top card."""
    if depth > DEEPEST_INCLUDE:
        raise UserError(f"{path} is sourced more than {DEEPEST_INCLUDE} levels deep.")
    text = re.sub(r"(?m)^[ \t]*#.*\n", "", read_text(path, top))
    return re.sub(r"(?m)^[ \t]*source[ \t]+(\S+)", lambda m: _with_includes(top / m[1], top, depth + 1), text)


def _modules(card: str) -> dict[str, tuple[str, str]]:
    """The class and the text of each module, by name."""
    heads = list(re.finditer(r"(?m)^\s*module\s+(\w+)\s+(\w+)", card))
    ends = [head.start() for head in heads[1:]] + [len(card)]
    return {head[2]: (head[1], card[head.end() : end]) for head, end in zip(heads, ends, strict=False)}


def _needed(modules: Mapping[str, tuple[str, str]], wanted: Collection[str]) -> set[str]:
    """The wanted modules, their sources, and those that change any of these in place, as a tagger does."""
    sources = {
        name: set(re.findall(r"(\w+)/\w+", text)) & modules.keys() for name, (_, text) in modules.items()
    }
    in_place = [
        name for name, (kind, text) in modules.items() if kind != "TreeWriter" and "OutputArray" not in text
    ]
    in_place = [name for name in in_place if not any(name in read for read in sources.values())]
    needed: set[str] = set()
    found = set(wanted) & modules.keys()
    while found - needed:
        needed |= found
        found = {source for name in needed for source in sources[name]}
        found |= {name for name in in_place if sources[name] & needed}
    return needed


def _parameters(modules: Mapping[str, tuple[str, str]], module: str) -> list[str]:
    """Those that the card sets in any module of this one's class."""
    alike = "".join(text for kind, text in modules.values() if kind == modules[module][0])
    return re.findall(r"\b(?:set|add)\s+([A-Z]\w*)", alike)


def _overrides(settings: Mapping[str, object], modules: Mapping[str, tuple[str, str]]) -> list[str]:
    lines = []
    for key, value in settings.items():
        module, _, parameter = key.partition(".")
        if module not in modules or not parameter:
            raise UserError(
                f"'{key}' must be Module.Parameter, with a module of the card. {suggestion(module, modules)}"
            )
        if parameter not in (known := _parameters(modules, module)):
            raise UserError(
                f"The card sets no '{parameter}' in a module like {module}, and Delphes ignores unknown names. "
                f"{suggestion(parameter, known)} Further parameters need a card of your own."
            )
        if isinstance(value, str) and set(value) & set("{}"):
            raise UserError(f"'{key}' needs a plain value. Put formulas into a card of your own.")
        lines.append(f"set {module}::{parameter} {{{value}}}")
    return lines


def find_card(name: str, folder: Path, shipped_cards: Path) -> Path:
    shipped = {
        path.stem.removeprefix("delphes_card_"): path for path in sorted(shipped_cards.glob("delphes_card_*"))
    }
    if (path := folder / Path(name).expanduser()).is_file():
        return path
    if name not in shipped:
        hint = suggestion(Path(name).stem.removeprefix("delphes_card_"), shipped)
        raise UserError(f"'{name}' is neither a file nor one of Delphes's cards. {hint}")
    return shipped[name]


def slim_card(path: Path, detector: Detector, collections: Mapping[str, str]) -> str:
    """The card, followed by lines that replace its execution path and its branches."""
    card = _with_includes(path, path.parent)
    modules = _modules(card)
    writer = next((name for name, (kind, _) in modules.items() if kind == "TreeWriter"), None)
    order = re.search(r"set\s+ExecutionPath\s*\{([^}]*)\}", card)
    if writer is None or order is None:
        raise UserError(f"{path} is no Delphes card: it needs an ExecutionPath and a TreeWriter module.")
    branches = {
        row[1]: row for row in re.findall(r"add\s+Branch\s+(\S+)\s+(\S+)\s+(\S+)", modules[writer][1])
    }
    for name, branch in collections.items():
        if branch not in branches:
            raise UserError(
                f"The card writes no branch '{branch}' for '{name}'. {suggestion(branch, branches)}"
            )
    kept = [branches[name] for name in {**STANDARD_BRANCHES, **collections}.values() if name in branches]
    needed = _needed(modules, [array.partition("/")[0] for array, _, _ in kept]) | {writer}
    return "\n".join(
        (
            card,
            f"set ExecutionPath {{{' '.join(name for name in order[1].split() if name in needed)}}}",
            f"set {writer}::Branch {{{' '.join(' '.join(row) for row in dict.fromkeys(kept))}}}",
            "set MaxEvents 0\nset SkipEvents 0",
            *_overrides(detector.settings, modules),
            "",
        )
    )
