"""One ATen graph from AOTAutograd, as a function."""

import functools
import warnings
from collections.abc import Callable, Collection, Mapping
from typing import Any

import sympy
import torch
from torch import fx

from tilewright import _core, recording
from tilewright.pytorch.options import Options
from tilewright.pytorch.partition import Partitioner, find_refusals
from tilewright.pytorch.sizes import Sizes, find_symbols
from tilewright.pytorch.translate import Translator, describe

# How many programs a graph keeps, when it needs one for each value of some size.
_MAX_SPECIALISATIONS = 32


def report_fallbacks(refusals: Mapping[fx.Node, str], strict: bool) -> None:
    for node, reason in refusals.items():
        # Random ops stay with PyTorch's generator, and its assertions compute nothing.
        is_random = torch.Tag.nondeterministic_seeded in getattr(node.target, "tags", ())
        if is_random or node.meta.get("val") is None:
            continue
        problem = describe(node, reason)
        if strict:
            raise _core.Error(problem)
        for active in recording.active:
            active.fallbacks.append(problem)
        warnings.warn(f"{problem}, so it runs in PyTorch", recording.FallbackWarning, stacklevel=1)


class CompiledGraph:
    def __init__(
        self, module: fx.GraphModule, options: Options, weights: Collection[int] = ()
    ) -> None:
        """`weights` are the positions of the arguments to freeze."""
        self._boxed_call = True  # AOTAutograd then passes the arguments as one list.
        self._module, self._options = module, options
        arguments = module.graph.find_nodes(op="placeholder")
        self._frozen = {arguments[position] for position in weights}
        sources = find_symbols(module.graph)
        self._symbols, self._sources = list(sources), list(sources.values())

        with recording.timed():
            examples = {symbol: source.example for symbol, source in sources.items()}
            fixed = self._symbols_to_fix(examples)
        self._fixed = [index for index, symbol in enumerate(self._symbols) if symbol in fixed]
        self._specialised = functools.lru_cache(_MAX_SPECIALISATIONS)(self._specialise)
        self._specialised(*fixed.values())

    def __call__(self, arguments: list[Any]) -> Any:
        sizes = tuple([source.read(arguments) for source in self._sources])
        return self._specialised(*[sizes[index] for index in self._fixed])(sizes, *arguments)

    def _translator(self, fixed: Mapping[sympy.Symbol, int]) -> Translator:
        return Translator(Sizes(self._symbols, fixed))

    def _symbols_to_fix(self, examples: dict[sympy.Symbol, int]) -> dict[sympy.Symbol, int]:
        """All of them for a card, and otherwise those that some op can't take."""

        def refused(fixed: Mapping[sympy.Symbol, int]) -> int:
            return len(find_refusals(self._module.graph, self._translator(fixed)))

        if self._options.target != "host":
            return examples
        if not examples or refused({}) == 0:
            return {}
        fixed, fewest = examples, refused(examples)
        for symbol in examples:
            others = {other: value for other, value in fixed.items() if other != symbol}
            if refused(others) <= fewest:
                fixed = others
        return fixed

    def _specialise(self, *values: int) -> Callable[..., Any]:
        with recording.timed():
            symbols = (self._symbols[index] for index in self._fixed)
            translator = self._translator(dict(zip(symbols, values, strict=True)))
            refusals = find_refusals(self._module.graph, translator)
            report_fallbacks(refusals, self._options.strict)
            partitioner = Partitioner(self._module, refusals)
            return partitioner.build(translator, self._frozen, self._options.target).forward
