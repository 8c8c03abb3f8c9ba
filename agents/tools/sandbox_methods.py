"""The sandbox can call a method but not pass it on, as `max(sums, key=sums.get)` does."""

import ast

_TAKE_A_KEY, _TAKE_A_FUNCTION = ("max", "min", "sorted", "sort"), ("map", "filter")


def with_methods_wrapped(code: str) -> str:
    """Each method that is passed to one of those becomes a lambda that calls it."""
    try:
        tree, is_changed = ast.parse(code), False
        for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
            name = getattr(call.func, "id", None) or getattr(call.func, "attr", None)
            for each in call.keywords if name in _TAKE_A_KEY else ():
                if each.arg == "key" and isinstance(each.value, ast.Attribute):
                    each.value, is_changed = _lambda_for(each.value), True
            if name in _TAKE_A_FUNCTION and call.args and isinstance(call.args[0], ast.Attribute):
                call.args[0], is_changed = _lambda_for(call.args[0]), True
        return ast.unparse(tree) if is_changed else code
    except (SyntaxError, ValueError, RecursionError):
        return code


def _lambda_for(method: ast.Attribute) -> ast.expr:
    owner = ast.unparse(method.value)
    call = f"_a[0].{method.attr}(*_a[1:])" if owner == "str" else f"({owner}).{method.attr}(*_a)"
    return ast.parse(f"lambda *_a: {call}", mode="eval").body
