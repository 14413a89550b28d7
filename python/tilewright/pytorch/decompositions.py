"""The decompositions that bring PyTorch's ops down to those that have a lowering."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch._decomp import core_aten_decompositions, get_decompositions

from tilewright import _core

aten = torch.ops.aten

LOWERED = frozenset(_core.lowered_ops())

# Beyond the core set.
_ADDED = [
    aten._native_batch_norm_legit,
    aten._native_batch_norm_legit_functional,
    aten.native_batch_norm_backward,
    aten.native_layer_norm_backward,
    aten.native_group_norm_backward,
    aten.upsample_nearest2d,
    aten.upsample_bilinear2d,
    aten.linalg_vector_norm,
    aten._addmm_activation,
    aten._batch_norm_no_update,
    aten._batch_norm_with_update_functional,
    aten.batch_norm_backward,
    aten.dist,
    aten.elu,
    aten.narrow_copy,
    aten.permute_copy,
    aten.unbind_copy,
    aten.view_copy,
]


def _for_floats(decomposition: Callable[..., Any]) -> Callable[..., Any]:
    """An integer range rounds differently when it is decomposed."""

    def decompose(*arguments: Any, dtype: torch.dtype | None = None, **keywords: Any) -> Any:
        if dtype is not None and not dtype.is_floating_point:
            return NotImplemented
        return decomposition(*arguments, dtype=dtype, **keywords)

    return decompose


@functools.cache
def decomposition_table() -> dict[Any, Callable[..., Any]]:
    table: dict[Any, Callable[..., Any]] = {
        **core_aten_decompositions(),
        **get_decompositions(_ADDED),
    }
    for op in table.keys() & get_decompositions([aten.linspace, aten.logspace]).keys():
        table[op] = _for_floats(table[op])
    return {op: function for op, function in table.items() if str(op) not in LOWERED}
