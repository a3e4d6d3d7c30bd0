"""Expression text as a Python syntax tree that holds only what the evaluator knows."""

import ast
import warnings
from functools import lru_cache

from lhcreach.analysis.functions import FUNCTIONS
from lhcreach.analysis.values import ExpressionError
from lhcreach.errors import suggestion

MAX_CHARACTERS = 2_000
MAX_DEPTH = 50

_ALLOWED = (
    *(ast.Name, ast.Load, ast.Constant, ast.Attribute, ast.Subscript, ast.Slice, ast.Call, ast.IfExp),
    *(ast.BinOp, ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.Mod),
    *(ast.UnaryOp, ast.USub, ast.UAdd, ast.Not, ast.BoolOp, ast.And, ast.Or),
    *(ast.Compare, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Eq, ast.NotEq),
)
_REMEDIES: dict[type, str] = {
    ast.BitAnd: "Write 'and' for '&', or bit(btag, 1) for a bit of a mask.",
    ast.BitOr: "Write 'or' for '|'.",
    ast.Invert: "Write 'not' for '~'.",
    ast.BitXor: "Write '**' for a power.",
    ast.Tuple: "An index counts within an event: the leading jet is jets[0].",
    ast.keyword: "Give arguments by position.",
    **dict.fromkeys((ast.In, ast.NotIn), "Write 'x == 1 or x == 2'."),
    **dict.fromkeys((ast.ListComp, ast.GeneratorExp), "Write jets[pt > 30] or sum(jets.pt) for a loop."),
}
_OTHER_SPELLINGS = {"len": "count", "num": "count", "dr": "delta_r", "dphi": "delta_phi", "deta": "delta_eta"}


@lru_cache(maxsize=1024)
def parse(text: str) -> ast.expr:
    """The tree of an expression. Raises `ExpressionError` for anything else, whatever the text."""
    if len(text) > MAX_CHARACTERS:
        raise ExpressionError(
            f"An expression has at most {MAX_CHARACTERS:,} characters. Split it with 'define'."
        )
    line = " ".join(text.split())
    try:
        with warnings.catch_warnings(action="error"):
            tree = ast.parse(line, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ExpressionError(
            f"{line!r} is not an expression. Close every bracket, compare with ==, join with and, or, not."
        ) from error
    _check(tree, line, 0)
    return tree


def _check(node: ast.AST, line: str, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ExpressionError(f"An expression nests at most {MAX_DEPTH} levels deep. Split it with 'define'.")
    if not isinstance(node, _ALLOWED) or (isinstance(node, ast.Slice) and node.step):
        remedy = _REMEDIES.get(type(node), "For anything beyond formulas, use a 'reconstruct' plug-in.")
        raise ExpressionError(f"{line!r} uses Python that expressions do not have. {remedy}")
    if isinstance(node, ast.Constant) and not (isinstance(node.value, int | float) and node.value < 1e300):
        raise ExpressionError(f"{line!r} holds a value that is not a real, finite number.")
    for child in ast.iter_child_nodes(node):
        _check(child, line, depth + 1)
    if isinstance(node, ast.Call):
        _check_call(node)


def _check_call(call: ast.Call) -> None:
    name = ast.unparse(call.func)
    if name not in FUNCTIONS:
        word = name.rpartition(".")[2]
        hint = suggestion(_OTHER_SPELLINGS.get(word.lower(), word), FUNCTIONS)
        usage = " Write fields without brackets, and functions as delta_r(a, b)." if "." in name else ""
        raise ExpressionError(f"'{name}' is not a function. {hint}{usage}")
    fewest, repeats = len(FUNCTIONS[name].arguments), FUNCTIONS[name].repeats
    if not fewest <= len(call.args) <= fewest + repeats:
        wanted = f"{fewest} to {fewest + repeats}" if repeats else f"{fewest}"
        plural = "" if wanted == "1" else "s"
        raise ExpressionError(f"In '{ast.unparse(call)}', {name} takes {wanted} argument{plural}.")


@lru_cache(maxsize=1024)
def words(text: str) -> frozenset[str]:
    """Every name and field that an expression mentions."""
    nodes = [node for node in ast.walk(parse(text)) if isinstance(node, ast.Name | ast.Attribute)]
    return frozenset(node.id if isinstance(node, ast.Name) else node.attr for node in nodes)
