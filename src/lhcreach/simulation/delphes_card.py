"""Reduces a Delphes card to the modules and branches that some collections need."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from lhcreach.config.files import read_text
from lhcreach.config.simulation import Detector
from lhcreach.errors import UserError, suggestion
from lhcreach.events.delphes import STANDARD_BRANCHES

DEEPEST_INCLUDE = 8


def _with_includes(path: Path, folders: Sequence[Path], depth: int = 0) -> str:
    """A sourced file comes from the first of the folders that holds it."""
    if depth > DEEPEST_INCLUDE:
        raise UserError(f"{path} is sourced more than {DEEPEST_INCLUDE} levels deep.")
    text = re.sub(r"(?m)^[ \t]*#.*\n", "", read_text(path, folders[0]))

    def included(line: re.Match[str]) -> str:
        places = [folder / line[1] for folder in folders]
        return _with_includes(next(filter(Path.is_file, places), places[0]), folders, depth + 1)

    return re.sub(r"(?m)^[ \t]*source[ \t]+(\S+)", included, text)


def _modules(card: str) -> dict[str, tuple[str, str]]:
    """The class and the text of each module, by name. A module that is defined again adds to its text."""
    heads = list(re.finditer(r"(?m)^\s*module\s+(\w+)\s+(\w+)", card))
    ends = [head.start() for head in heads[1:]] + [len(card)]
    modules: dict[str, tuple[str, str]] = {}
    for head, end in zip(heads, ends, strict=False):
        modules[head[2]] = head[1], modules.get(head[2], ("", ""))[1] + card[head.end() : end]
    return modules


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


def slim_card(path: Path, detector: Detector, collections: Mapping[str, str], shipped_cards: Path) -> str:
    """The card, followed by lines that replace its execution path and its branches."""
    card = _with_includes(path, (path.parent, shipped_cards))
    modules = _modules(card)
    order = "".join(re.findall(r"set\s+ExecutionPath\s*\{([^}]*)\}", card)[-1:]).split()
    writer = next((name for name in order if name in modules and modules[name][0] == "TreeWriter"), None)
    if writer is None:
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
            f"set ExecutionPath {{{' '.join(name for name in order if name in needed)}}}",
            f"set {writer}::Branch {{{' '.join(' '.join(row) for row in dict.fromkeys(kept))}}}",
            "set MaxEvents 0\nset SkipEvents 0",
            *_overrides(detector.settings, modules),
            "",
        )
    )
