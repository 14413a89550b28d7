"""One ATen graph from AOTAutograd, as a function."""

import functools
import warnings
from collections.abc import Callable, Collection, Mapping
from typing import Any

import torch
from torch import fx
from torch.fx.experimental.symbolic_shapes import optimization_hint

from tilewright import _core, recording
from tilewright.pytorch.options import Options
from tilewright.pytorch.partition import Partitioner, find_refusals
from tilewright.pytorch.sizes import ITEM, Assumption, Assumptions, Sizes, find_sources, period_of
from tilewright.pytorch.translate import Translator, describe, is_random, value_of

# How many programs a graph keeps, when it needs one for each value of some size.
_MAX_SPECIALISATIONS = 32
_MAX_REMEMBERED_WARNINGS = 1024


def _is_fallback(node: fx.Node) -> bool:
    """Random ops stay with PyTorch's generator. Its assertions, `item()` and the copy back to an
    updated argument compute nothing."""
    is_plumbing = node.target in (ITEM, torch.ops.aten.copy_.default) or value_of(node) is None
    return not (is_plumbing or is_random(node))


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

        exact = {
            symbol: Assumption(optimization_hint(size))
            for symbol, source in self._sources.items()
            if source.node.op == "placeholder"
            and isinstance(size := source.read(value_of(source.node)), torch.SymInt)
            and size.node.has_hint()
        }
        with recording.timed():
            self._general_refusals = self._refused({})
            self._assumptions = self._fewest_assumptions(exact)
        self._readers = [
            (arguments.index(self._sources[symbol].node), self._sources[symbol], assumption)
            for symbol, assumption in self._assumptions.items()
        ]
        self._specialised = functools.lru_cache(_MAX_SPECIALISATIONS)(self._specialise)
        self._specialised(*self._assumptions.values())

    def __call__(self, arguments: list[Any]) -> Any:
        held = [like.of(source.read(arguments[at])) for at, source, like in self._readers]
        return self._specialised(*held)(*arguments)

    def _refused(self, assumptions: Assumptions) -> dict[fx.Node, str]:
        return find_refusals(self._module.graph, Translator(Sizes(self._sources, assumptions)))

    def _fewest_assumptions(self, exact: Assumptions) -> Assumptions:
        """A card needs every value. The host needs only what some op can't do without, and a
        remainder often serves: it proves that the two sides of a U-Net have the same sizes."""
        if self._options.target != "host":
            return exact
        if not exact or not any(map(_is_fallback, self._general_refusals)):
            return {}
        kept, fewest = exact, len(self._refused(exact))
        if fewest >= len(self._general_refusals):
            return {}
        for symbol, value in exact.items():
            others = {other: one for other, one in kept.items() if other != symbol}
            periodic = Assumption(0, period_of(symbol, self._module.graph)).of(value.remainder)
            weaker = (others, {**others, symbol: periodic})
            kept = next((one for one in weaker if len(self._refused(one)) <= fewest), kept)
        return kept

    def _specialise(self, *held: Assumption) -> Callable[..., Any]:
        with recording.timed():
            assumptions = dict(zip(self._assumptions, held, strict=True))
            refusals = self._refused(assumptions) if held else self._general_refusals
            report_fallbacks(refusals, self._options.strict)
            sizes = functools.partial(Sizes, self._sources, assumptions)
            return (
                Partitioner(self._module, refusals)
                .build(sizes, self._frozen, self._options.target)
                .forward
            )
