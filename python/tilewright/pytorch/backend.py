"""The back end that `torch.compile` finds by its entry point."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch import fx
from torch._dynamo.backends.common import aot_autograd
from torch._guards import TracingContext

from tilewright.pytorch.decompositions import decomposition_table
from tilewright.pytorch.graph import CompiledGraph
from tilewright.pytorch.options import Options


def _weight_positions(examples: Sequence[Any]) -> list[int]:
    """The parameters and buffers that the graph doesn't update, and whose sizes are static."""
    metadata = TracingContext.get().fw_metadata
    assert metadata is not None
    return [
        position
        for position in metadata.static_input_indices
        if isinstance(example := examples[position], torch.Tensor)
        and isinstance(example.numel(), int)
        and not metadata.input_info[position].mutates_data
    ]


def backend(
    module: fx.GraphModule,
    example_inputs: Sequence[Any],
    *,
    options: Mapping[str, Any] | None = None,
    mode: str | None = None,  # Inductor's presets mean nothing here.
) -> Callable[..., Any]:
    settings = Options.parse(options or {})

    def compile_training(graph: fx.GraphModule, _: Sequence[Any]) -> CompiledGraph:
        return CompiledGraph(graph, settings)

    def compile_inference(graph: fx.GraphModule, examples: Sequence[Any]) -> CompiledGraph:
        return CompiledGraph(
            graph, settings, _weight_positions(examples) if settings.freeze else ()
        )

    compiler = aot_autograd(
        fw_compiler=compile_training,
        inference_compiler=compile_inference,
        decompositions=decomposition_table(),
    )
    return compiler(module, example_inputs)
