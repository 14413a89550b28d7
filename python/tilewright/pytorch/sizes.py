"""Dynamo's symbolic sizes as Tilewright's."""

import functools
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch import fx
from torch.fx.experimental.symbolic_shapes import optimization_hint
from torch.utils._sympy.functions import FloorDiv, Mod, PythonMod

from tilewright._core import Size


class UntranslatableError(Exception):
    """A node has an argument or a result that Tilewright has no form for."""


@dataclass(frozen=True)
class SizeSource:
    """Where a call finds the value of a symbol."""

    argument: int
    dimension: int | None
    example: int

    def read(self, arguments: Sequence[Any]) -> int:
        value = arguments[self.argument]
        return int(value if self.dimension is None else value.shape[self.dimension])


def find_symbols(graph: fx.Graph) -> dict[sympy.Symbol, SizeSource]:
    sources: dict[sympy.Symbol, SizeSource] = {}
    for position, node in enumerate(graph.find_nodes(op="placeholder")):
        value = node.meta.get("val")
        sizes = enumerate(value.shape) if isinstance(value, torch.Tensor) else [(None, value)]
        for dimension, size in sizes:
            if isinstance(size, torch.SymInt) and size.node.expr.is_Symbol and size.node.has_hint():
                source = SizeSource(position, dimension, optimization_hint(size))
                sources.setdefault(size.node.expr, source)
    return sources


class Sizes:
    """Translates sizes, with the symbols in `fixed` taken as constants."""

    def __init__(self, symbols: Sequence[sympy.Symbol], fixed: Mapping[sympy.Symbol, int]) -> None:
        self._symbols = {
            symbol: Size.symbol(index)
            for index, symbol in enumerate(symbols)
            if symbol.is_nonnegative  # A plain integer argument may not be.
        }
        self._fixed = {symbol: sympy.Integer(value) for symbol, value in fixed.items()}

    def number(self, value: Any) -> Size | bool | float:
        """A Python number, or a symbolic one."""
        if isinstance(value, bool | float):
            return value
        if isinstance(value, int | torch.SymInt):
            return self.size(value)
        expression = value.node.expr.xreplace(self._fixed)
        if expression.free_symbols:
            raise UntranslatableError(f"it takes {expression}, which is known only in a run")
        return float(expression) if isinstance(value, torch.SymFloat) else bool(expression)

    def size(self, value: int | torch.SymInt) -> Size:
        if isinstance(value, torch.SymInt):
            return self._translate(value.node.expr.xreplace(self._fixed))
        if not -(2**63) <= value < 2**63:
            raise UntranslatableError(f"{value} does not fit in 64 bits")
        return Size(value)

    def _translate(self, expression: sympy.Expr) -> Size:
        if expression.is_Integer:
            return self.size(int(expression))
        if expression in self._symbols:
            return self._symbols[expression]
        parts = map(self._translate, expression.args)
        if expression.is_Add or expression.is_Mul:
            total: Size = functools.reduce(
                operator.add if expression.is_Add else operator.mul, parts
            )
            return total
        if expression.is_Pow and expression.exp.is_Integer and expression.exp > 0:
            return functools.reduce(Size.__mul__, [next(parts)] * int(expression.exp))
        if isinstance(expression, FloorDiv | Mod | PythonMod) and expression.args[1].is_positive:
            numerator, divisor = parts
            return numerator // divisor if isinstance(expression, FloorDiv) else numerator % divisor
        raise UntranslatableError(f"the size {expression} is known only in a run")
