"""Serves a Python expression as a black box. Arguments: EXPRESSION f32|f64 x [y]."""

import ast
import builtins
import contextlib
import importlib
import os
import sys
from typing import TextIO


def modules(tree: ast.Expression, arrays: list[str]) -> dict[str, object]:
    """Import the modules that the expression names, and the submodules."""
    nodes = list(ast.walk(tree))
    names = [node for node in nodes if isinstance(node, ast.Name)]
    bound = {name.id for name in names if isinstance(name.ctx, ast.Store)}
    bound |= {node.arg for node in nodes if isinstance(node, ast.arg)}
    free = {name.id for name in names} - bound - {*arrays, *dir(builtins)}
    scope: dict[str, object] = {
        name: importlib.import_module("numpy" if name == "np" else name)
        for name in free
    }
    for node in nodes:
        if isinstance(node, ast.Attribute) and ast.unparse(node).split(".")[0] in free:
            with contextlib.suppress(ImportError):
                importlib.import_module(ast.unparse(node.value))
    return scope


def serve(answers: TextIO, expression: str, float_name: str, *arrays: str) -> None:
    import numpy as np

    tree = ast.parse(expression.strip(), mode="eval")
    code = compile(tree, "<expression>", "eval")
    scope = modules(tree, list(arrays))
    dtype = np.dtype("<f4" if float_name == "f32" else "<f8")
    for call, line in enumerate(sys.stdin.buffer):
        length = int(line)
        # The address moves, so that an order which depends on it is seen to vary.
        offset = call % 16
        for name in arrays:
            array = np.empty(offset + length, dtype.type)[offset:]
            data = sys.stdin.buffer.read(length * dtype.itemsize)
            array[:] = np.frombuffer(data, dtype)
            scope[name] = array
        print(repr(float(eval(code, scope))), file=answers, flush=True)


def main() -> None:
    # Whatever the expression prints must stay out of the answers.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    try:
        serve(answers, *sys.argv[1:])
    except Exception as error:  # noqa: BLE001 (any failure of the expression is its answer)
        print(f"{type(error).__name__}: {error}", file=answers, flush=True)


main()
