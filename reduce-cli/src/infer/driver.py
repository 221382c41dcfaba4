"""Serves a Python expression as a black box. Arguments: EXPRESSION f32|f64 x [y].

With the expression alone, it lists the names that this leaves free.
"""

import ast
import builtins
import contextlib
import dis
import importlib
import os
import sys
from types import CodeType
from typing import TextIO


def names(code: CodeType, action: str) -> set[str]:
    """The global names that code, or a function in it, uses to LOAD or to STORE."""
    kinds = (f"{action}_NAME", f"{action}_GLOBAL")
    own = {step.argval for step in dis.get_instructions(code) if step.opname in kinds}
    inner = (part for part in code.co_consts if isinstance(part, CodeType))
    return own.union(*(names(part, action) for part in inner))


def free_names(expression: str) -> set[str]:
    code = compile(expression, "<expression>", "eval")
    return names(code, "LOAD") - names(code, "STORE") - {*dir(builtins)}


def modules(expression: str, arrays: set[str]) -> dict[str, object]:
    """Import the modules that the expression names, and the submodules."""
    free = free_names(expression) - arrays
    scope: dict[str, object] = {
        name: importlib.import_module("numpy" if name == "np" else name)
        for name in free
    }
    for node in ast.walk(ast.parse(expression)):
        if isinstance(node, ast.Attribute) and ast.unparse(node).split(".")[0] in free:
            with contextlib.suppress(ImportError):
                importlib.import_module(ast.unparse(node.value))
    return scope


def serve(answers: TextIO, expression: str, float_name: str, *arrays: str) -> None:
    import numpy as np

    code = compile(expression, "<expression>", "eval")
    scope = modules(expression, set(arrays))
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
        expression, *rest = sys.argv[1:]
        if rest:
            serve(answers, expression.strip(), *rest)
        else:
            print(*free_names(expression.strip()), sep="\n", file=answers, flush=True)
    except Exception as error:  # noqa: BLE001 (any failure of the expression is its answer)
        print(f"{type(error).__name__}: {error}", file=answers, flush=True)


main()
