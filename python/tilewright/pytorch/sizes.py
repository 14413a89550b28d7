"""Dynamo's symbolic sizes as Tilewright's."""

import functools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy
import torch
from torch import fx
from torch.utils._sympy.functions import FloorDiv, Mod, PythonMod
from torch.utils._sympy.printers import PythonPrinter

from tilewright._core import Size

SYMBOLIC = torch.SymInt | torch.SymFloat | torch.SymBool
ITEM = torch.ops.aten._local_scalar_dense.default


class UntranslatableError(Exception):
    """A node has an argument or a result that Tilewright has no form for."""


@dataclass(frozen=True)
class Source:
    """Where a call finds a symbol: the value of a node, or one of its dimensions."""

    node: fx.Node
    dimension: int | None

    def read(self, value: Any) -> Any:
        return value if self.dimension is None else value.shape[self.dimension]


Sources = Mapping[sympy.Basic, Source]


def find_sources(graph: fx.Graph) -> Sources:
    """The first node that has each symbol. It is an argument unless the symbol depends on data."""
    sources: dict[sympy.Basic, Source] = {}
    for node in graph.nodes:
        value = node.meta.get("val")
        numbers = enumerate(value.shape) if isinstance(value, torch.Tensor) else [(None, value)]
        is_given = node.op == "placeholder" or node.target is ITEM
        for dimension, number in numbers:
            if isinstance(number, SYMBOLIC):
                formula = number.node.expr
                if formula.is_Symbol or (is_given and not formula.free_symbols <= sources.keys()):
                    sources.setdefault(formula, Source(node, dimension))
    return sources


@dataclass(frozen=True)
class Assumption:
    """That a symbol has this remainder. Without a period, that it has this value."""

    remainder: int
    period: int | None = None

    def of(self, value: int) -> "Assumption":
        return Assumption(value % self.period if self.period else value, self.period)


Assumptions = Mapping[sympy.Symbol, Assumption]


def period_of(symbol: sympy.Symbol, graph: fx.Graph) -> int:
    """The least multiple of all that the graph's shapes divide `symbol` by."""
    values = (node.meta.get("val") for node in graph.nodes)
    shapes = (value.shape for value in values if isinstance(value, torch.Tensor))
    sizes = {sympy.sympify(size) for shape in shapes for size in shape}
    quotients = (one for size in sizes for one in size.atoms(FloorDiv) if one.has(symbol))
    return math.lcm(*(int(one.args[1]) for one in quotients if one.args[1].is_Integer))


class _Printer(PythonPrinter):
    """Writes formulas in Python, with a name for each one that has a source."""

    def __init__(self, sources: Sources) -> None:
        super().__init__()
        self._sources = sources
        self.names: dict[Source, str] = {}

    def _print(self, formula: Any, **settings: Any) -> str:
        if source := self._sources.get(formula):
            return self.names.setdefault(source, f"x{len(self.names)}")
        if isinstance(formula, sympy.Symbol):
            raise UntranslatableError(f"nothing gives the value of {formula}")
        return str(super()._print(formula, **settings))


def evaluator(
    formulas: Sequence[sympy.Basic], sources: Sources
) -> tuple[list[Source], Callable[..., tuple[Any, ...]]]:
    """A function that gives the values of `formulas`, and where its arguments come from."""
    printer = _Printer(sources)
    values = "".join(f"{printer.doprint(formula)}, " for formula in formulas)
    text = f"lambda {', '.join(printer.names.values())}: ({values})"
    return list(printer.names), eval(text, {"math": math, "torch": torch})


class Sizes:
    """Translates the sizes of one program."""

    def __init__(self, sources: Sources, assumptions: Assumptions) -> None:
        self.sources = sources
        self._fixed = {
            symbol: sympy.Integer(one.remainder)
            for symbol, one in assumptions.items()
            if not one.period
        }
        self._assumptions = assumptions
        self.symbols: dict[sympy.Basic, Size] = {}
        """The program's. A formula that `Size` can't hold is a symbol of its own."""

    def formula(self, value: Any) -> sympy.Basic:
        return value.node.expr.xreplace(self._fixed)

    def dimension(self, value: int | torch.SymInt) -> Size:
        if isinstance(value, int):
            return Size(value)
        return self._translate(self.formula(value), value) or self._symbol(self.formula(value))

    def number(self, value: Any) -> Size | bool | float | None:
        """Nothing for a number that is known only in a run, unless it is a size."""
        if isinstance(value, bool | float):
            return value
        if isinstance(value, int):
            if not -(2**63) <= value < 2**63:
                raise UntranslatableError(f"{value} does not fit in 64 bits")
            return Size(value)
        formula = self.formula(value)
        if isinstance(value, torch.SymInt):
            return self._translate(formula, value)
        if formula.free_symbols:
            return None
        return float(formula) if isinstance(value, torch.SymFloat) else bool(formula)

    def _symbol(self, formula: sympy.Basic) -> Size:
        if formula not in self.symbols:
            evaluator([formula], self.sources)
            self.symbols[formula] = Size.symbol(len(self.symbols))
        return self.symbols[formula]

    def _translate(self, formula: Any, whole: Any) -> Size | None:
        """Nothing if it would take a symbol that may be negative."""
        if formula.is_Integer:
            return Size(int(formula)) if abs(formula) < 2**63 else None
        if formula in self.symbols:
            return self.symbols[formula]
        if known := self._assumptions.get(formula):
            return self._symbol(FloorDiv(formula, known.period)) * Size(known.period or 0) + Size(
                known.remainder
            )
        combine, operands = _arithmetic(formula)
        if combine and formula not in self.sources:
            parts = [self._translate(operand, whole) for operand in operands]
            if all(parts):
                return functools.reduce(combine, parts)
        if formula.is_nonnegative or whole.node.shape_env.bound_sympy(formula).lower >= 0:
            return self._symbol(formula)
        return None


def _arithmetic(formula: Any) -> tuple[Callable[[Any, Any], Any] | None, Sequence[Any]]:
    """The operator of `Size` that gives `formula`, if there is one, and its operands."""
    if formula.is_Add or formula.is_Mul:
        whole = all(operand.is_integer for operand in formula.args)
        return (operator.add if formula.is_Add else operator.mul) if whole else None, formula.args
    if formula.is_Pow and formula.exp.is_Integer and formula.exp > 0:
        return operator.mul, [formula.base] * int(formula.exp)
    if isinstance(formula, FloorDiv | Mod | PythonMod) and formula.args[1].is_positive:
        return operator.floordiv if isinstance(formula, FloorDiv) else operator.mod, formula.args
    return None, ()
