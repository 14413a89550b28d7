"""`tw.export`: a whole model as one executable."""

from typing import Any

import torch
from torch import fx
from torch.export.graph_signature import InputKind, OutputKind

from tilewright import _core, recording
from tilewright.executable import Executable
from tilewright.pytorch.decompositions import decomposition_table
from tilewright.pytorch.partition import find_refusals, ops_of
from tilewright.pytorch.segment import compile_translation, freeze
from tilewright.pytorch.sizes import Sizes, find_sources
from tilewright.pytorch.translate import Translator, describe, is_tensor, value_of


def export_model(model: torch.nn.Module, arguments: tuple[Any, ...], target: str) -> Executable:
    if not isinstance(model, torch.nn.Module):
        raise _core.Error(f"the model must be a torch.nn.Module, got {type(model).__name__}")
    with torch.no_grad():
        program = torch.export.export(model, arguments).run_decompositions(decomposition_table())
    for output in program.graph_signature.output_specs:
        if output.kind != OutputKind.USER_OUTPUT:
            raise _core.Error(
                f"the model must not update its inputs or buffers, but it updates {output.target}; "
                "call eval() on it, or use torch.compile"
            )

    with recording.timed():
        translator = Translator(Sizes(find_sources(program.graph), {}))
        for node, reason in find_refusals(program.graph, translator).items():
            raise _core.Error(describe(node, reason))

        state: dict[Any, Any] = {**program.state_dict, **program.constants}
        nodes = program.graph.find_nodes(op="placeholder")
        specs = dict(zip(nodes, program.graph_signature.input_specs, strict=True))
        inputs = [n for n, s in specs.items() if s.kind == InputKind.USER_INPUT and is_tensor(n)]
        weights = {n: state[s.target] for n, s in specs.items() if s.kind != InputKind.USER_INPUT}
        results = program.graph.output_node().args[0]
        assert isinstance(results, tuple | list)
        outputs = [
            (node, list(range(value_of(node).ndim)))
            for node in results
            if isinstance(node, fx.Node) and is_tensor(node)
        ]

        translation = translator.translate(ops_of(program.graph), outputs, weights, inputs)
        core = compile_translation(translation, target)
        return Executable(freeze(core, [weights[n] for n in translation.inputs if n in weights]))
