"""The back end that `torch.compile` finds by its entry point."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from torch import fx, nn
from torch._dynamo.backends.common import aot_autograd
from torch._functorch._aot_autograd.descriptors import PlainAOTInput
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch._guards import TracingContext

from tilewright.pytorch.decompositions import decomposition_table
from tilewright.pytorch.graph import CompiledGraph
from tilewright.pytorch.options import Options
from tilewright.pytorch.translate import value_of


def _is_weight(argument: fx.Node, example: Any) -> bool:
    """Dynamo calls a key-value cache static too, so its own list won't do."""
    source = getattr(argument, "_dynamo_source", None)
    return isinstance(example, nn.Parameter) or (source is not None and "._buffers[" in source.name)


def _weight_positions(graph: fx.GraphModule, weights: Sequence[bool]) -> list[int]:
    """The parameters and buffers that the graph doesn't update, and whose sizes are static."""
    metadata = TracingContext.get().fw_metadata
    assert metadata is not None
    updates = metadata.input_info
    return [
        position
        for position, node in enumerate(graph.graph.find_nodes(op="placeholder"))
        if isinstance(origin := node.meta.get("desc"), PlainAOTInput)
        and weights[origin.idx]
        and isinstance(value_of(node).numel(), int)
        and not updates[position].mutates_data
    ]


def backend(
    module: fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,  # Inductor's presets mean nothing here.
) -> Callable[..., Any]:
    settings = Options.parse(options or {})
    arguments = module.graph.find_nodes(op="placeholder")
    weights = list(map(_is_weight, arguments, example_inputs))

    def compile_training(graph: fx.GraphModule, _: Sequence[Any]) -> CompiledGraph:
        return CompiledGraph(graph, settings)

    def compile_inference(graph: fx.GraphModule, _: Sequence[Any]) -> CompiledGraph:
        return CompiledGraph(
            graph, settings, _weight_positions(graph, weights) if settings.freeze else ()
        )

    compiler = aot_autograd(
        fw_compiler=compile_training,
        inference_compiler=compile_inference,
        partition_fn=min_cut_rematerialization_partition,
        decompositions=decomposition_table(),
        keep_inference_input_mutations=True,
    )
    return compiler(module, example_inputs)
