"""Evaluates an expression over all events at once."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from lhcreach.analysis import choosing, kinematics, logic
from lhcreach.analysis.functions import FUNCTIONS
from lhcreach.analysis.syntax import parse
from lhcreach.analysis.values import (
    ExpressionError,
    Numbers,
    Objects,
    Value,
    as_condition,
    as_integer,
    as_numbers,
    elementwise,
)
from lhcreach.errors import UserError, suggestion
from lhcreach.records.arrays import Floats, Mask

_CONSTANTS = {"pi": np.pi}
_FIELD_SPELLINGS = {"m": "mass", "e": "energy", "y": "rapidity", "met": "pt", "pid": "pdg", "q": "charge"}
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Mod: np.mod,
    ast.Pow: lambda base, power: np.where(np.isnan(base) | np.isnan(power), np.nan, base**power),
}
_COMPARISONS: dict[type, np.ufunc] = {
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
}


@dataclass(frozen=True)
class Scope:
    """The names that expressions can use, for one set of events."""

    size: int
    names: dict[str, Value | UserError]
    """An error stands for a name that cannot be used here, and says why."""
    tags: dict[str, bool] = field(default_factory=dict)
    """For each tag that was used, whether any object has it set."""
    subject: Objects | None = None
    """The objects whose fields can be named alone, as in ``jets[pt > 30]``."""
    seen: dict[str, Objects] = field(default_factory=dict)
    """Objects by their text, so that a second mention of ``b1 + b2`` costs nothing."""

    def about(self, subject: Value) -> "Scope":
        """The scope inside the brackets that follow a collection."""
        return replace(self, subject=subject, seen={}) if isinstance(subject, Objects) else self

    def bind(self, name: str, value: Value | UserError) -> None:
        if name in self.names:
            self.seen.clear()
        self.names[name] = value


def value_of(text: str, scope: Scope) -> Value:
    """An expression's value, of whatever sort."""
    with np.errstate(all="ignore"):
        return _evaluate(parse(text), scope)


def numbers_of(text: str, scope: Scope) -> Floats:
    """One number per event, (events,): NaN where an object is lacking or the result is not finite."""
    data = _one_per_event(text, scope, as_numbers, "Choose one, as in jets[0].pt, or use sum, min or max.")
    return np.where(np.isfinite(data), data, np.nan)


def mask_of(text: str, scope: Scope) -> Mask:
    """Where a condition holds, (events,); not where it needs an object that the event lacks."""
    data = _one_per_event(text, scope, as_condition, "Use any, all or count, or choose one, as in jets[0].")
    return np.asarray(data == 1)


def _one_per_event(text: str, scope: Scope, check: Callable[[Value], Numbers], remedy: str) -> Floats:
    value = value_of(text, scope)
    with blaming(text):
        if check(value).rows is not None:
            raise ExpressionError(f"it has a value for each object, and one per event is needed. {remedy}")
    return np.broadcast_to(check(value).data, (scope.size,))


class _Blamed(ExpressionError):
    """An error that already names its part of the expression."""


class UnknownWord(_Blamed):
    """A name or field that does not exist; `owner` is the origin of the objects that were asked for it."""

    def __init__(self, message: str, word: str = "", owner: str = "", is_field: bool = False) -> None:
        super().__init__(message)
        self.word = word
        self.owner = owner
        self.is_field = is_field


@contextmanager
def blaming(part: str | ast.expr) -> Iterator[None]:
    """Names the part of an expression that an operation refuses."""
    try:
        yield
    except _Blamed:
        raise
    except ExpressionError as error:
        raise _Blamed(f"'{part if isinstance(part, str) else _text(part)}' does not work: {error}") from error


@lru_cache(maxsize=4096)
def _text(node: ast.expr) -> str:
    return ast.unparse(node)


def _evaluate(node: ast.expr, scope: Scope) -> Value:
    if isinstance(node, ast.Name):
        value = _lookup(node.id, scope)
    elif _text(node) in scope.seen:
        return scope.seen[_text(node)]
    else:
        with blaming(node):
            value = _operation(node, scope)
        if isinstance(value, Objects):
            scope.seen[_text(node)] = value
    if isinstance(value, Numbers) and (tag := value.tag) and len(tag.stored):
        scope.tags[tag.name] = scope.tags.get(tag.name, False) or bool(tag.stored.any())
    return value


def _lookup(name: str, scope: Scope) -> Value:
    """A field of the scope's subject, or else a name of the event, or a constant."""
    fields = kinematics.field_names(scope.subject) if scope.subject else ()
    if scope.subject and name in fields:
        return kinematics.field(scope.subject, name)
    if name in scope.names:
        if isinstance(value := scope.names[name], Numbers | Objects):
            return value
        raise _Blamed(f"'{name}' cannot be used here: {value}")
    if name in _CONSTANTS:
        return Numbers(np.asarray(_CONSTANTS[name]))
    hint = suggestion(_FIELD_SPELLINGS.get(name.lower(), name) if fields else name, [*fields, *scope.names])
    if scope.subject:
        raise UnknownWord(f"'{name}' is not a field. {hint}", name, scope.subject.origin)
    raise UnknownWord(f"'{name}' is not defined. {hint}", name)


def _operation(node: ast.expr, scope: Scope) -> Value:
    match node:
        case ast.Constant(value):
            return Numbers(np.asarray(value, np.float64), is_condition=isinstance(value, bool))
        case ast.Attribute():
            return _attribute(node, scope)
        case ast.Subscript():
            return _subscript(_evaluate(node.value, scope), node.slice, scope)
        case ast.Call(function, arguments):
            return _call(_text(function), arguments, scope)
        case ast.IfExp(test, chosen, otherwise):
            return _call("where", [test, chosen, otherwise], scope)
        case ast.BinOp(left, operator, right):
            return _arithmetic(type(operator), _evaluate(left, scope), _evaluate(right, scope))
        case ast.UnaryOp(ast.Not(), operand):
            return logic.negate(as_condition(_evaluate(operand, scope)))
        case ast.UnaryOp(sign, operand):
            operation = np.negative if isinstance(sign, ast.USub) else np.positive
            return elementwise(operation, as_numbers(_evaluate(operand, scope)))
        case ast.BoolOp(joint, parts):
            join = logic.both if isinstance(joint, ast.And) else logic.either
            return reduce(join, (as_condition(_evaluate(part, scope)) for part in parts))
    assert isinstance(node, ast.Compare)
    sides = [as_numbers(_evaluate(side, scope)) for side in (node.left, *node.comparators)]
    links = zip(node.ops, sides, sides[1:], strict=False)
    return reduce(logic.both, (logic.compare(_COMPARISONS[type(link)], a, b) for link, a, b in links))


def _attribute(node: ast.Attribute, scope: Scope) -> Value:
    owner = _evaluate(node.value, scope)
    if not isinstance(owner, Objects):
        raise _Blamed(f"'{_text(node)}' is not a field: '{_text(node.value)}' is a number.")
    if node.attr in (fields := kinematics.field_names(owner)):
        return kinematics.field(owner, node.attr)
    hint = suggestion(_FIELD_SPELLINGS.get(node.attr.lower(), node.attr), fields)
    hint = hint.replace("'", f"'{_text(node.value)}.", 1)
    raise UnknownWord(f"'{_text(node)}' is not a field. {hint}", node.attr, owner.origin, is_field=True)


def _subscript(value: Value, inside: ast.expr, scope: Scope) -> Value:
    if isinstance(inside, ast.Slice):
        start, stop = (
            as_integer(_evaluate(end, scope)) if end else None for end in (inside.lower, inside.upper)
        )
        return choosing.part(value, start, stop)
    choice = as_numbers(_evaluate(inside, scope.about(value)))
    return choosing.keep(value, choice) if choice.is_condition else choosing.item(value, as_integer(choice))


def _call(name: str, arguments: list[ast.expr], scope: Scope) -> Value:
    function = FUNCTIONS[name]
    first = _evaluate(arguments[0], scope)
    inner = scope.about(first) if function.has_key else scope
    values = [first, *(_evaluate(argument, inner) for argument in arguments[1:])]
    checks = function.arguments + function.arguments[-1:] * function.repeats
    return function.apply(*(check(value) for check, value in zip(checks, values, strict=False)))


def _arithmetic(operator: type, left: Value, right: Value) -> Value:
    if isinstance(left, Objects) and isinstance(right, Objects) and operator in (ast.Add, ast.Sub):
        if left.rows is not None and right.rows is not None and left.rows is not right.rows:
            raise ExpressionError("'+' adds momenta. For one collection from two, use merge(a, b).")
        return kinematics.add(left, right, np.add if operator is ast.Add else np.subtract)
    return elementwise(_ARITHMETIC[operator], as_numbers(left), as_numbers(right))
