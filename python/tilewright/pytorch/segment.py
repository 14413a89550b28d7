"""A run of FX nodes that is compiled as one program."""

import ctypes
import weakref
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import torch
from torch import fx
from torch.utils._mode_utils import no_dispatch

from tilewright import _core, recording
from tilewright.executable import Executable
from tilewright.pytorch.sizes import evaluator
from tilewright.pytorch.translate import Translation, Translator, memory_order, value_of

_address = torch.Tensor.data_ptr
_CPU = torch.device("cpu")
# PyTorch's OpenMP threads spin for a long time after each of its ops, so a run takes those threads.
_GOMP_PARALLEL: Any = getattr(ctypes.CDLL(torch._C.__file__), "GOMP_parallel", None)
_LAUNCHER = ctypes.cast(_GOMP_PARALLEL, ctypes.c_void_p).value or 0


def compile_translation(translation: Translation, target: str) -> _core.Executable:
    core = translation.graph.compile(target)
    for active in recording.active:
        active.executables.append(Executable(core))
    return core


def freeze(core: _core.Executable, weights: Sequence[torch.Tensor]) -> _core.Executable:
    """`weights` are the tensors as the model holds them."""
    with no_dispatch():  # AOTAutograd watches every op of a graph's first call.
        return core.freeze(tuple(one.detach().permute(memory_order(one)) for one in weights))


def _dense_strides(shape: Sequence[int], order: Sequence[int]) -> list[int]:
    strides, stride = [0] * len(shape), 1
    for axis in reversed(order):
        strides[axis] = stride
        stride *= max(shape[axis], 1)
    return strides


class Segment:
    """Takes the values of its `sources`, its frozen `weights` and its other `inputs`. Dynamo's
    guards have already checked their types and shapes, so it passes bare addresses."""

    __name__ = "segment"  # FX names the call by this.

    def __init__(
        self,
        translator: Translator,
        nodes: Sequence[fx.Node],
        outputs: Sequence[fx.Node],
        homes: Mapping[fx.Node, fx.Node],
        frozen: Collection[fx.Node],
        target: str,
    ) -> None:
        """`homes` has the input that an output may overwrite."""
        orders = [(node, memory_order(value_of(node))) for node in outputs]
        translation = translator.translate(nodes, orders, frozen)
        self._core = compile_translation(translation, target)
        self.weights = [node for node in translation.inputs if node in frozen]
        self.inputs = [node for node in translation.inputs if node not in frozen]

        stored = (memory_order(value_of(node)) for node in self.inputs)
        self._permuted = [(i, order) for i, order in enumerate(stored) if order != sorted(order)]
        kinds = [
            (translator.type_of(value_of(node)).shape, order, value_of(node).dtype)
            for node, order in orders
        ]
        # The layers of a cache are many outputs with the same layout.
        names = [*map(str, kinds)]
        distinct = dict(zip(names, kinds, strict=True))
        self._kinds, self._kind_of = [*distinct.values()], [*map([*distinct].index, names)]
        self._homes = {
            outputs.index(node): self.inputs.index(home)
            for node, home in homes.items()
            if memory_order(value_of(node))
            == memory_order(value_of(home))
            == [*range(value_of(home).ndim)]
        }
        self._number_types = [dtype for _, dtype in translation.numbers]
        formulas = [*(formula for formula, _ in translation.numbers), *translator.sizes.symbols]
        self.sources, self._evaluate = evaluator(formulas, translator.sizes.sources)
        self._layouts: tuple[object, list[tuple[list[int], list[int], torch.dtype]]] = (None, [])
        self._snapshots: dict[tuple[int, ...], tuple[_core.Executable, object]] = {}

    def __call__(
        self, symbols: tuple[Any, ...], weights: list[torch.Tensor], inputs: list[torch.Tensor]
    ) -> list[torch.Tensor]:
        sizes = self._evaluate(*symbols)
        if types := self._number_types:
            inputs += [
                torch.full((), x, dtype=dtype, device=_CPU)
                for x, dtype in zip(sizes, types, strict=False)
            ]
            sizes = sizes[len(types) :]
        for index, order in self._permuted:
            inputs[index] = inputs[index].permute(order)
        if not all(map(torch.Tensor.is_contiguous, inputs)):
            inputs = [tensor.contiguous() for tensor in inputs]
        homes = self._homes
        outputs = [
            inputs[homes[index]]
            if index in homes
            else torch.empty_strided(shape, strides, dtype=dtype, device=_CPU)
            for index, (shape, strides, dtype) in enumerate(self._layouts_for(sizes))
        ]
        core = self._snapshot_of(weights) if weights else self._core
        core.run_into(
            sizes,
            list(map(_address, inputs)),
            list(map(_address, outputs)),
            torch.get_num_threads(),
            _LAUNCHER,
        )
        return outputs

    def _layouts_for(
        self, sizes: tuple[int, ...]
    ) -> list[tuple[list[int], list[int], torch.dtype]]:
        known, layouts = self._layouts
        if known != sizes:
            distinct = []
            for formulas, order, dtype in self._kinds:
                shape = [formula.evaluate(sizes) for formula in formulas]
                distinct.append((shape, _dense_strides(shape, order), dtype))
            layouts = [distinct[kind] for kind in self._kind_of]
            self._layouts = (sizes, layouts)
        return layouts

    def _snapshot_of(self, weights: list[torch.Tensor]) -> _core.Executable:
        """Instances of a model share a graph, so each has its own, for as long as it lives."""
        key = tuple(map(id, weights))
        entry = self._snapshots.get(key)
        if entry is None:
            snapshots = self._snapshots
            watchers = [weakref.ref(one, lambda _: snapshots.pop(key, None)) for one in weights]
            with recording.timed():
                entry = snapshots[key] = (freeze(self._core, weights), watchers)
        return entry[0]
