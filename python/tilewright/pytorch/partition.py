"""Splits an ATen graph into compiled segments, and what stays in PyTorch.

A view belongs to no segment. Each segment that reads it has it as index arithmetic, and where
PyTorch needs it, PyTorch makes it from its base. So aliases, strides and offsets are eager's.
"""

import operator
from collections.abc import Callable, Collection, Iterable
from typing import Any, cast

import torch
from torch import fx
from torch.utils import _pytree as pytree

from tilewright.pytorch.segment import Segment
from tilewright.pytorch.sizes import ITEM, Sizes, Source
from tilewright.pytorch.translate import Translator, is_number, is_tensor, producer_of

# Tracing has checked this already.
_DROPPED = {torch.ops.aten._assert_tensor_metadata.default}
# These can write into their first argument, and then cost only what they write.
_SCATTERS = {"index_copy", "index_put", "index_add", "index_fill", "scatter", "scatter_add"}


def ops_of(graph: fx.Graph) -> list[fx.Node]:
    """The calls, without those that only work out numbers."""
    calls = (node for node in graph.nodes if node.op == "call_function")
    return [n for n in calls if n.target is ITEM or not (is_number(n) or n.target in _DROPPED)]


def find_refusals(graph: fx.Graph, translator: Translator) -> dict[fx.Node, str]:
    """The ops that must run in PyTorch, each with the reason."""
    ops = ops_of(graph)
    objections = ((n, translator.objection(n)) for n in ops if n.target is not operator.getitem)
    refusals = {node: reason for node, reason in objections if reason}
    rest = translator.translate(_lowered(ops, refusals))
    return refusals | {rest.nodes[position]: reason for position, reason in rest.graph.refusals()}


def _lowered(ops: Iterable[fx.Node], refusals: Collection[fx.Node]) -> list[fx.Node]:
    lowered: dict[fx.Node, None] = {}
    for node in ops:
        if node not in refusals and (producer_of(node) is node or producer_of(node) in lowered):
            lowered[node] = None
    return list(lowered)


class Partitioner:
    def __init__(self, module: fx.GraphModule, refusals: Collection[fx.Node]) -> None:
        self._module = module
        ops = ops_of(module.graph)
        lowered = _lowered(ops, refusals)
        self._views = {
            node for node in lowered if getattr(producer_of(node).target, "is_view", False)
        }
        self._computed = set(lowered) - self._views
        self._eager = set(ops) - set(lowered)
        self._position = {node: index for index, node in enumerate(module.graph.nodes)}
        self._graph = fx.Graph()
        self._copies: dict[fx.Node, fx.Node] = {}

    def build(
        self, sizes: Callable[[], Sizes], frozen: Collection[fx.Node], target: str
    ) -> fx.GraphModule:
        """A module that takes the graph's arguments. `sizes` makes those of each segment."""
        for node in self._module.graph.find_nodes(op="placeholder"):
            self._copy(node)
        groups = self._group()
        exported = self._exported(groups)
        for group in groups:
            if group[0] not in self._computed:
                self._copy(group[0])
                continue
            outputs = [node for node in group if node in exported]
            homes = {node: home for node in outputs if (home := self._updated_by(node))}
            segment = Segment(
                Translator(sizes()), self._with_views(group), outputs, homes, frozen, target
            )
            arguments = [[*map(self._copy, nodes)] for nodes in (segment.weights, segment.inputs)]
            symbols = tuple(map(self._read, segment.sources))
            call = self._graph.call_function(segment, (symbols, *arguments))
            for position, node in enumerate(outputs):
                self._copies[node] = self._graph.call_function(operator.getitem, (call, position))
        return fx.GraphModule(self._module, self._graph)

    def _updated_by(self, node: fx.Node) -> fx.Node | None:
        """The argument that a scatter may write in place: its result goes back there in the end,
        nothing else reads what it replaces, and nothing outside the segments sees the result."""
        if getattr(node.target, "_opname", None) not in _SCATTERS:
            return None
        home, *others = pytree.tree_leaves(node.args)
        readers = [user for user in home.users if user is not node and not is_number(user)]
        if home.op != "placeholder" or home in others or len(readers) != 1:
            return None
        (store,) = readers
        if store.target is not torch.ops.aten.copy_.default or store.args[:2] != (home, node):
            return None
        pending = [user for user in node.users if user is not store]
        while pending:
            user = pending.pop()
            if user in self._views:
                pending += user.users
            elif user not in self._computed and not is_number(user):
                return None
        return cast(fx.Node, home)

    def _read(self, source: Source) -> Any:
        value = self._copy(source.node)
        return (
            value
            if source.dimension is None
            else self._graph.call_method("size", (value, source.dimension))
        )

    def _group(self) -> list[list[fx.Node]]:
        """In order: each run of compiled nodes, and each other node that has a fixed place."""
        groups: list[list[fx.Node]] = []
        group_of: dict[fx.Node, list[fx.Node]] = {}
        for node in self._module.graph.nodes:
            if node in self._computed:
                if producer_of(node) is node and (
                    not groups or groups[-1][0] not in self._computed
                ):
                    groups.append([])
                group_of[node] = group_of.get(producer_of(node), groups[-1])
                group_of[node].append(node)
            elif node in self._eager or node.op == "output":
                groups.append([node])
        return groups

    def _exported(self, groups: list[list[fx.Node]]) -> set[fx.Node]:
        """The compiled values that something outside their own segment reads."""
        exported: set[fx.Node] = set()
        for group in groups:
            compiled = group[0] in self._computed
            inside = set(self._with_views(group) if compiled else group)
            pending = [
                source
                for node in inside
                for source in node.all_input_nodes
                if source not in inside and (is_tensor(source) or not compiled)
            ]
            while pending:
                node = pending.pop()
                if node not in exported and (node in self._views or is_number(node)):
                    pending += node.all_input_nodes
                exported.add(node)
        return exported

    def _with_views(self, group: list[fx.Node]) -> list[fx.Node]:
        nodes, pending = set(group), list(group)
        while pending:
            views = [
                n for n in pending.pop().all_input_nodes if n in self._views and n not in nodes
            ]
            nodes.update(views)
            pending += views
        return sorted(nodes, key=self._position.__getitem__)

    def _copy(self, node: fx.Node) -> Any:
        """`node` in the new graph. Views and numbers are copied when they are first needed."""
        if node not in self._copies:
            self._copies[node] = self._graph.node_copy(node, self._copy)
        return self._copies[node]
