"""FX nodes as the plain graph that the C++ importer reads."""

import operator
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import sympy
import torch
from torch import fx
from torch._prims_common import is_contiguous_or_false
from torch.fx.experimental.symbolic_shapes import optimization_hint, statically_known_true

from tilewright import _core
from tilewright.arrays import is_supported
from tilewright.pytorch.decompositions import LOWERED
from tilewright.pytorch.sizes import SYMBOLIC, Sizes, UntranslatableError, evaluator

# What these say is in the type of the node's result.
_IMPLIED = torch.dtype | torch.device | torch.layout | torch.memory_format
_NUMBER = int | float | SYMBOLIC
_NUMBER_TYPES = {
    torch.SymInt: torch.int64,
    torch.SymFloat: torch.float64,
    torch.SymBool: torch.bool,
}
_PYTORCH = str(Path(torch.__file__).parent) + os.sep


def value_of(node: fx.Node) -> Any:
    """The fake tensor, symbolic number or tuple that tracing saw."""
    return node.meta.get("val")


def is_tensor(node: fx.Node) -> bool:
    return isinstance(value_of(node), torch.Tensor)


def producer_of(node: fx.Node) -> fx.Node:
    """The op that a `getitem` takes a result from, or else `node`."""
    return node.all_input_nodes[0] if node.target is operator.getitem else node


def is_number(node: fx.Node) -> bool:
    return isinstance(value_of(node), _NUMBER)


def memory_order(tensor: torch.Tensor) -> list[int]:
    """The dimensions from outermost to innermost. Those of size 1 stay where they are."""
    order = list(range(tensor.ndim))
    moving = [axis for axis in order if optimization_hint(tensor.shape[axis]) != 1]
    strides = tensor.stride()
    by_stride = sorted(moving, key=lambda axis: -optimization_hint(strides[axis]))
    for slot, axis in zip(moving, by_stride, strict=True):
        order[slot] = axis
    return order


def _name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def _source_of(node: fx.Node) -> tuple[str, int]:
    """The file and line of the model that made `node`."""
    frames = re.findall(r'File "(.*)", line (\d+)', node.meta.get("stack_trace") or "")
    frames = [frame for frame in frames if not frame[0].startswith(_PYTORCH)] or frames
    return (frames[-1][0], int(frames[-1][1])) if frames else ("", 0)


def describe(node: fx.Node, problem: str) -> str:
    file, line = _source_of(node)
    return f"{file}:{line}: " * bool(file) + f"{node.target}: {problem}"


def _module_of(node: fx.Node) -> str:
    stack = list(node.meta.get("nn_module_stack", {}).values())
    return str(stack[-1][0]) if stack else ""


def _op_of(node: fx.Node) -> str:
    """`as_strided` is an alias where it changes only strides that nothing steps along, as it does
    after a channels-last pool."""
    if node.target is torch.ops.aten.as_strided.default:
        before, after = value_of(node.all_input_nodes[0]), value_of(node)
        if str(_placement(before)) == str(_placement(after)):
            return "aten.alias.default"
    return str(node.target)


def _placement(tensor: torch.Tensor) -> object:
    steps = zip(tensor.shape, tensor.stride(), strict=True)
    return tensor.storage_offset(), [(size, str(size) == "1" or stride) for size, stride in steps]


def _fills_storage(node: fx.Node) -> bool:
    """Whether it is all of its storage, in order. No guard promises that of an argument."""
    tensor, producer = value_of(node), producer_of(node)
    if producer.op != "call_function" or not is_contiguous_or_false(tensor):
        return False
    whole = tensor.untyped_storage().nbytes() == tensor.numel() * tensor.element_size()
    inherits = getattr(producer.target, "is_view", False) or "scatter" in str(producer.target)
    return statically_known_true(whole) and (
        not inherits or _fills_storage(producer.all_input_nodes[0])
    )


def _arguments_of(node: fx.Node) -> list[Any]:
    """In the schema's order, with defaults filled in."""
    assert isinstance(node.target, torch._ops.OpOverload)
    rest = node.target._schema.arguments[len(node.args) :]
    return [*node.args, *(node.kwargs.get(one.name, one.default_value) for one in rest)]


def is_random(node: fx.Node) -> bool:
    """Attention has the tag of a random op, even without dropout."""
    if torch.Tag.nondeterministic_seeded not in getattr(node.target, "tags", ()):
        return False
    names = (argument.name for argument in cast(Any, node.target)._schema.arguments)
    return bool(dict(zip(names, _arguments_of(node), strict=True)).get("dropout_p") != 0)


@dataclass
class Translation:
    graph: _core.Graph
    inputs: list[fx.Node]
    numbers: list[tuple[sympy.Basic, torch.dtype]]
    """Scalar inputs, which follow the others."""
    nodes: list[fx.Node]
    """Those that are nodes of `graph`, which has none for `getitem`."""


class Translator:
    """For one program."""

    def __init__(self, sizes: Sizes) -> None:
        self.sizes = sizes
        self._defining = {producer_of(source.node) for source in sizes.sources.values()}
        self._types: dict[int, _core.TensorType] = {}

    def type_of(self, tensor: Any) -> _core.TensorType:
        if known := self._types.get(id(tensor)):
            return known
        if not isinstance(tensor, torch.Tensor):
            raise UntranslatableError(f"it has a value of type {type(tensor).__name__}")
        dtype = _name_of(tensor.dtype)
        if tensor.device.type != "cpu" or tensor.layout != torch.strided or not is_supported(dtype):
            raise UntranslatableError(f"it has a {tensor.layout} {dtype} tensor on {tensor.device}")
        if tensor.is_neg():
            raise UntranslatableError("it has a tensor that is negated lazily")
        shape = [self.sizes.dimension(size) for size in tensor.shape]
        return self._types.setdefault(id(tensor), _core.TensorType(dtype, shape))

    def objection(self, node: fx.Node) -> str | None:
        """Why `node` can't be given to the importer, if it can't."""
        if _op_of(node) not in LOWERED:
            return "it has no lowering"
        if _op_of(node).startswith("aten.as_strided") and not _fills_storage(
            node.all_input_nodes[0]
        ):
            return "it reads its argument's storage"
        if node in self._defining:
            return "its size depends on data"
        try:
            self._argument(_arguments_of(node), None)
            self._results(node)
        except UntranslatableError as error:
            return str(error)
        return None

    def translate(
        self,
        nodes: Sequence[fx.Node],
        outputs: Sequence[tuple[fx.Node, list[int]]] = (),
        frozen: Collection[fx.Node] = (),
        row_major_inputs: Sequence[fx.Node] = (),
    ) -> Translation:
        """`nodes` are in order. The tensors that they read from elsewhere become inputs."""
        inside = set(nodes)
        read = [source for node in nodes for source in node.all_input_nodes]
        read += [node for node, _ in outputs]
        inputs = [*row_major_inputs, *(n for n in read if n not in inside and is_tensor(n))]
        numbers = {
            self.sizes.formula(number): _NUMBER_TYPES[type(number)]
            for number in map(value_of, read)
            if isinstance(number, SYMBOLIC) and self.sizes.number(number) is None
        }
        result = Translation(_core.Graph(), list(dict.fromkeys(inputs)), [*numbers.items()], [])

        ids: dict[Any, int] = {node: index for index, node in enumerate(result.inputs)}
        for index, node in enumerate(result.inputs):
            tensor = value_of(node)
            order = range(tensor.ndim) if index < len(row_major_inputs) else memory_order(tensor)
            result.graph.add_input(self.type_of(tensor), order, node in frozen)
        for formula, dtype in numbers.items():
            ids[formula] = len(ids)
            result.graph.add_input(_core.TensorType(_name_of(dtype), []), [], False)

        count = len(ids)
        for node in nodes:
            if node.target is operator.getitem:
                source, position = node.args
                assert isinstance(source, fx.Node) and isinstance(position, int)
                ids[node] = ids[source] + position
                continue
            arguments, types = self._argument(_arguments_of(node), ids), self._results(node)
            result.graph.add_node(
                _op_of(node), arguments, types, _module_of(node), *_source_of(node)
            )
            result.nodes.append(node)
            ids[node] = count
            count += len(types)

        for node, order in outputs:
            result.graph.add_output(_core.Value(ids[node]), order)
        return result

    def _results(self, node: fx.Node) -> list[_core.TensorType | None]:
        value = value_of(node)
        if not isinstance(value, tuple | list):
            return [self.type_of(value)]
        read = {user.args[1] for user in node.users if user.users}
        return [self.type_of(one) if index in read else None for index, one in enumerate(value)]

    def _argument(self, value: Any, ids: dict[Any, int] | None) -> Any:
        if isinstance(value, list | tuple):
            return [self._argument(element, ids) for element in value]
        if isinstance(value, fx.Node):
            if is_number(value):
                return self._argument(value_of(value), ids)
            self.type_of(value_of(value))
            return ids and _core.Value(ids[value])
        if isinstance(value, _NUMBER):
            if (known := self.sizes.number(value)) is not None:
                return known
            evaluator([formula := self.sizes.formula(value)], self.sizes.sources)
            return ids and _core.Number(_core.Value(ids[formula]))
        if value is None or isinstance(value, _IMPLIED):
            return None
        if isinstance(value, str):
            return value
        raise UntranslatableError(f"it has an argument of type {type(value).__name__}")
