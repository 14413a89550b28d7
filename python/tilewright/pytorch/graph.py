"""One ATen graph from AOTAutograd, as a function."""

import functools
import warnings
from collections.abc import Callable, Collection, Mapping
from typing import Any

import sympy
import torch
from torch import fx
from torch.fx.experimental.symbolic_shapes import optimization_hint

from tilewright import _core, recording
from tilewright.pytorch.options import Options
from tilewright.pytorch.partition import Partitioner, find_refusals
from tilewright.pytorch.sizes import ITEM, Sizes, find_sources
from tilewright.pytorch.translate import Translator, describe, value_of

# How many programs a graph keeps, when it needs one for each value of some size.
_MAX_SPECIALISATIONS = 32
_MAX_REMEMBERED_WARNINGS = 1024

Values = Mapping[sympy.Symbol, int]


def _is_fallback(node: fx.Node) -> bool:
    """Random ops stay with PyTorch's generator. Its assertions, `item()` and the copy back to an
    updated argument compute nothing."""
    is_random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
    is_plumbing = node.target in (ITEM, torch.ops.aten.copy_.default) or value_of(node) is None
    return not (is_random or is_plumbing)


@functools.lru_cache(_MAX_REMEMBERED_WARNINGS)
def _warn_once(problem: str) -> None:
    warnings.warn(f"{problem}, so it runs in PyTorch", recording.FallbackWarning, stacklevel=1)


def report_fallbacks(refusals: Mapping[fx.Node, str], strict: bool) -> None:
    for problem in (describe(node, why) for node, why in refusals.items() if _is_fallback(node)):
        if strict:
            raise _core.Error(problem)
        for active in recording.active:
            active.fallbacks.append(problem)
        _warn_once(problem)


class CompiledGraph:
    def __init__(
        self, module: fx.GraphModule, options: Options, weights: Collection[int] = ()
    ) -> None:
        """`weights` are the positions of the arguments to freeze."""
        self._boxed_call = True  # AOTAutograd then passes the arguments as one list.
        self._module, self._options = module, options
        arguments = module.graph.find_nodes(op="placeholder")
        self._frozen = {arguments[position] for position in weights}
        self._sources = find_sources(module.graph)

        examples = {
            symbol: optimization_hint(size)
            for symbol, source in self._sources.items()
            if source.node.op == "placeholder"
            and isinstance(size := source.read(value_of(source.node)), torch.SymInt)
            and size.node.has_hint()
        }
        with recording.timed():
            fixed, refusals = self._symbols_to_fix(examples)
        sources = (self._sources[symbol] for symbol in fixed)
        self._fixed = [(arguments.index(source.node), source) for source in sources]
        self._symbols = list(fixed)
        self._refusals = None if fixed else refusals
        self._specialised = functools.lru_cache(_MAX_SPECIALISATIONS)(self._specialise)
        self._specialised(*fixed.values())

    def __call__(self, arguments: list[Any]) -> Any:
        values = [source.read(arguments[position]) for position, source in self._fixed]
        return self._specialised(*values)(*arguments)

    def _refused(self, fixed: Values) -> dict[fx.Node, str]:
        return find_refusals(self._module.graph, Translator(Sizes(self._sources, fixed)))

    def _symbols_to_fix(self, examples: Values) -> tuple[Values, dict[fx.Node, str]]:
        """All of them for a card, and otherwise those that some op can't take. It also gives the
        refusals with none fixed."""
        refusals = self._refused({})
        if self._options.target != "host":
            return examples, refusals
        if not examples or not any(map(_is_fallback, refusals)):
            return {}, refusals
        fixed, fewest = examples, len(self._refused(examples))
        if fewest >= len(refusals):
            return {}, refusals
        for symbol in examples:
            others = {other: value for other, value in fixed.items() if other != symbol}
            if len(self._refused(others)) <= fewest:
                fixed = others
        return fixed, refusals

    def _specialise(self, *values: int) -> Callable[..., Any]:
        with recording.timed():
            fixed = dict(zip(self._symbols, values, strict=True))
            refusals = self._refused(fixed) if self._refusals is None else self._refusals
            report_fallbacks(refusals, self._options.strict)
            sizes = functools.partial(Sizes, self._sources, fixed)
            return (
                Partitioner(self._module, refusals)
                .build(sizes, self._frozen, self._options.target)
                .forward
            )
