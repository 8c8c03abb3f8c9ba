"""Programs that could not have differed from their writer's answer, and so check nothing."""

import ast

from ponder.agents.checks.shape import nodes_in, statements_in

_ONLY_FORMAT = {"print", "str", "int", "float", "round", "format", "repr"}
_WORK = (ast.BinOp, ast.AugAssign, ast.Compare, ast.For, ast.While, ast.comprehension)


def only_recalls(code: str, question: str) -> bool:
    """Whether it takes nothing from the question and works nothing out: `date(1989, 11, 9)`."""
    nodes = nodes_in(code)
    constants = [str(node.value) for node in nodes if isinstance(node, ast.Constant)]
    asked = question.lower().replace(",", "")
    uses_it = any(each.strip() and each.lower().replace(",", "") in asked for each in constants)
    return bool(constants) and not (uses_it or any(isinstance(node, _WORK) for node in nodes))


def prints_a_literal(code: str) -> bool:
    """Whether what it prints last is only written down, and so could not have differed."""
    if not (statements := statements_in(code)):
        return False
    *earlier, last = statements
    literals: set[str] = set()

    def is_literal(node: ast.AST) -> bool:
        match node:
            case ast.Name(id=name):
                return name in literals
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return name in _ONLY_FORMAT and all(map(is_literal, arguments))
            case ast.Expr(value=part) | ast.FormattedValue(value=part) | ast.UnaryOp(operand=part):
                return is_literal(part)
            case ast.JoinedStr(values=parts):
                return all(map(is_literal, parts))
        return isinstance(node, ast.Constant)

    for statement in earlier:
        is_plain = isinstance(statement, ast.Assign) and is_literal(statement.value)
        names = (each for each in ast.walk(statement) if isinstance(each, ast.Name))
        assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        literals = literals | assigned if is_plain else literals - assigned
    return is_literal(last)
