"""What a MadGraph banner says, at the head of a Les Houches or an LHCO file."""

import re
from typing import NamedTuple

from lhcreach.events.text import NUMBER, number

Address = tuple[str, ...]
"""A block and the indices within it, in lower case, such as ``("smeft", "7")`` or ``("decay", "6")``."""


class ParamCard(NamedTuple):
    """The parameters of a model. Where a block stands twice, the last value counts."""

    values: dict[Address, float]
    names: dict[Address, str]
    """In lower case, where a comment gives one."""
    derived: set[Address]
    """Those that the model computes from others, so that the card's value has no effect."""


def section(banner: str, tag: str) -> str:
    """The text of every such element.

    >>> section("<slha>BLOCK MASS</slha>", "slha")
    'BLOCK MASS'
    """
    return "\n".join(re.findall(rf"<{tag}(?:\s[^>]*)?>(.*?)</{tag}\s*>", banner, re.DOTALL | re.IGNORECASE))


def setting(banner: str, name: str) -> str | None:
    """A run card's value, in lower case.

    >>> setting("  'Average' = event_norm ! sum or average", "event_norm")
    'average'
    """
    found = re.search(rf"^[ \t]*([^\s#!=]+)[ \t]*=[ \t]*{name}\b", banner, re.MULTILINE | re.IGNORECASE)
    return found[1].strip("'\"").lower() if found else None


def reported(banner: str, label: str) -> float | None:
    """A result of the run.

    >>> reported("#  Number of Events  :  1000", "Number of Events")
    1000.0
    """
    found = re.search(rf"^[# \t]*{re.escape(label)}[ \t]*:[ \t]*({NUMBER})", banner, re.MULTILINE)
    return number(found[1]) if found else None


def merging_scheme(banner: str) -> str | None:
    """The scheme by which the shower must veto some of these events."""
    schemes = {"1": "MLM", "2": "CKKW", "3": "FxFx", "4": "UNLOPS"}
    cuts = [setting(banner, name) or "" for name in ("ktdurham", "ptlund")]
    has_merging_cut = any(re.fullmatch(NUMBER, cut) and number(cut) > 0 for cut in cuts)
    return schemes.get(setting(banner, "ickkw") or "", "CKKW-L" if has_merging_cut else None)


def parse_param_card(text: str) -> ParamCard:
    """Read an SLHA card, without its branching ratios.

    >>> parse_param_card("BLOCK SMEFT\\n 7 0.5 # cHW\\nDECAY 6 1.4")[:2]
    ({('smeft', '7'): 0.5, ('decay', '6'): 1.4}, {('smeft', '7'): 'chw'})
    """
    card = ParamCard({}, {}, set())
    block: Address | None = None
    for line in text.lower().splitlines():
        content, _, comment = line.partition("#")
        words = content.split()
        if len(words) > 1 and words[0] == "block":
            block = tuple(words[1:3] if words[1] == "qnumbers" else words[1:2])
            continue
        if words[:1] == ["decay"]:
            block, address = None, tuple(words[:-1])
        elif block is not None:
            address = (*block, *words[:-1])
        else:
            continue
        if words and re.fullmatch(NUMBER, words[-1]):
            card.values[address] = number(words[-1])
            if name := re.fullmatch(r"\s*(\w+)\s*", comment):
                card.names[address] = name[1]
            elif address[0] in ("mass", "decay") and " : " in comment:  # As in "w+ : its formula".
                card.derived.add(address)
    return card


def stable_neutrals(card: ParamCard) -> list[int]:
    """The model's own particles that have no charge, colour or width, and so leave the detector unseen."""
    codes = {address[1] for address in card.values if address[0] == "qnumbers" and address[1].isdigit()}
    return [
        int(code)
        for code in codes
        if card.values.get(("qnumbers", code, "1")) == 0
        and card.values.get(("qnumbers", code, "3")) == 1
        and card.values.get(("decay", code), 0) == 0
    ]
