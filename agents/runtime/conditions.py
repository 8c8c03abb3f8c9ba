"""Conditions such as `${count} > 1 and not ${done}`, read into a tree and never run as code."""

import ast
import operator
import re
from collections.abc import Callable
from typing import Any

_TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')|\$\{(?P<name>[^{}]+)\}|&&?|\|\|?|!(?!=)"""
)
_WORDS = {"&": " and ", "|": " or ", "!": " not "}
_LITERALS = {"true": True, "false": False, "null": None}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, whole: item in whole,
    ast.NotIn: lambda item, whole: item not in whole,
}
_LONGEST = 1000

Lookup = Callable[[str], Any]
_Value = Callable[[Lookup], Any]


class Condition:
    """Raises ValueError, with the reason, if `text` is not a condition."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._names: dict[str, str] = {}
        if len(text) > _LONGEST:
            raise ValueError(f"is longer than {_LONGEST} characters")
        if "\0" in text:  # Python 3.11.2 gives no SyntaxError for it.
            raise ValueError("has a null character")
        try:
            tree = ast.parse(_TOKEN.sub(self._as_python, text).strip(), mode="eval")
            self._value = self._compile(tree.body)
        except (SyntaxError, UnicodeError, RecursionError, MemoryError):
            raise ValueError("is not a condition such as ${count} > 1") from None

    def holds(self, lookup: Lookup) -> bool:
        """A name that is not set reads as null. Values that cannot be compared compare false."""
        return bool(self._value(lookup))

    def _as_python(self, token: re.Match[str]) -> str:
        if token["name"]:
            placeholder = f"_variable_{len(self._names)}"
            self._names[placeholder] = token["name"].strip()
            return f" {placeholder} "
        return token["text"] or _WORDS[token[0][0]]

    def _compile(self, node: ast.expr) -> _Value:
        match node:
            case ast.Constant(value=str() | int() | float() | None as constant):
                return lambda lookup: constant
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
                return lambda lookup: -number
            case ast.Name(id=name) if name in self._names:
                return lambda lookup: lookup(self._names[name])
            case ast.Name(id=name) if name in _LITERALS:
                return lambda lookup: _LITERALS[name]
            case ast.Name(id=name):
                raise ValueError(f"has the bare word {name}. Write ${{{name}}} or '{name}'")
            case ast.UnaryOp(op=ast.Not()):
                inner = self._compile(node.operand)
                return lambda lookup: not inner(lookup)
            case ast.BoolOp():
                parts = [self._compile(part) for part in node.values]
                combine = all if isinstance(node.op, ast.And) else any
                return lambda lookup: combine(part(lookup) for part in parts)
            case ast.Call(func=ast.Name(id="len"), args=[argument], keywords=[]):
                measured = self._compile(argument)
                return lambda lookup: _length(measured(lookup))
            case ast.Compare() if all(type(op) in _COMPARISONS for op in node.ops):
                sides = [self._compile(side) for side in (node.left, *node.comparators)]
                links = list(zip(node.ops, sides, sides[1:], strict=False))
                return lambda lookup: all(_compare(op, a(lookup), b(lookup)) for op, a, b in links)
        raise ValueError("may only use ${names}, literals, comparisons, len(), and, or and not")


def _length(value: object) -> int:
    return len(value) if isinstance(value, str | list | dict) else 0


def _compare(op: ast.cmpop, left: Any, right: Any) -> bool:
    try:
        # A belief is text even when it is a number.
        if isinstance(left, str) and isinstance(right, int | float):
            left = float(left)
        elif isinstance(left, int | float) and isinstance(right, str):
            right = float(right)
        return bool(_COMPARISONS[type(op)](left, right))
    except (TypeError, ValueError):
        return isinstance(op, ast.NotEq | ast.NotIn)
