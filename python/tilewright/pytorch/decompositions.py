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
]

# Their decompositions accept or compute something other than what the ops do.
_KEPT_WHOLE = {
    aten.index_copy,
    aten.reflection_pad1d,
    aten.reflection_pad2d,
    aten.reflection_pad3d,
    aten.roll,
}


@functools.cache
def decomposition_table() -> dict[Any, Callable[..., Any]]:
    table: dict[Any, Callable[..., Any]] = {
        **core_aten_decompositions(),
        **get_decompositions(_ADDED),
    }
    return {
        op: function
        for op, function in table.items()
        if str(op) not in LOWERED and getattr(op, "overloadpacket", None) not in _KEPT_WHOLE
    }
