"""Any text as a label that matplotlib can typeset."""

import re

from matplotlib.font_manager import findfont, get_font
from matplotlib.mathtext import MathTextParser

from lhcreach.report.style import FONT, FONT_SIZE

_MATHS = re.compile(r"(?<!\\)\$[^$]+\$")
_WORD = re.compile(rf"(?:{_MATHS.pattern}| = |\S)+")
"""A name stays on one line with its value."""
_MOST_LINES = 4


def label(text: str, inches: float, size: float = FONT_SIZE) -> str:
    r"""The text wrapped to a width, with valid ``$...$`` left as mathematics and other dollars as dollars.

    >>> print(label(r"$\alpha$ in GeV", 3), label(r"$\nonsense$", 3))
    $\alpha$ in GeV \$\nonsense\$
    """
    lines = [line for part in text.splitlines() for line in _wrapped(part, inches, size)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [lines[_MOST_LINES - 1] + "…"]
    return "\n".join(_typesettable(_printable(line)) for line in lines)


def width(text: str, size: float) -> float:
    """About how many inches the longest line takes."""
    visible = _MATHS.sub(lambda maths: re.sub(r"[$^_{}]", "", re.sub(r"\\[A-Za-z]+", "x", maths[0])), text)
    return max(map(len, visible.split("\n"))) * 0.56 * size / 72


def _wrapped(text: str, inches: float, size: float) -> list[str]:
    lines: list[str] = []
    for word in _WORD.findall(text):
        if lines and width(f"{lines[-1]} {word}", size) <= inches:
            lines[-1] += f" {word}"
        elif " = " in word and "$" not in word and width(word, size) > inches:
            lines += [
                line
                for part in word.replace(" = ", " =\n").splitlines()
                for line in _wrapped(part, inches, size)
            ]
        elif "$" in word:
            lines.append(word)
        else:
            fitting = max(int(inches / width("x", size)), 1)
            lines += [word[start : start + fitting] for start in range(0, len(word), fitting)]
    return lines


def _printable(text: str) -> str:
    font = get_font(findfont(FONT))
    return "".join(letter if font.get_char_index(ord(letter)) else "\ufffd" for letter in text)


def _typesettable(line: str) -> str:
    if "$" in line:
        try:
            MathTextParser("path").parse(line)
        except (ValueError, RecursionError):
            return line.replace("$", r"\$")
    return line
