"""Compiles PyTorch and StableHLO models to TT-NN operations, and runs them fast on any CPU."""

from typing import TYPE_CHECKING

from tilewright._core import (
    Error,
    Limits,
    OutOfRangeError,
    measure_limits,
    set_thread_count,
    statistics,
    thread_count,
)
from tilewright.executable import Executable, compile
from tilewright.profiling import Profile, profile
from tilewright.recording import FallbackWarning, Recording, record

if TYPE_CHECKING:
    import torch

__all__ = [
    "Error",
    "Executable",
    "FallbackWarning",
    "Limits",
    "OutOfRangeError",
    "Profile",
    "Recording",
    "compile",
    "export",
    "measure_limits",
    "profile",
    "record",
    "set_thread_count",
    "statistics",
    "thread_count",
]


def export(model: "torch.nn.Module", *example_args: object, target: str = "host") -> Executable:
    """Compiles a PyTorch model for the shapes of `example_args`, with a snapshot of its weights.

    The executable takes the tensors of the arguments and gives those of the result, each flattened
    in order. An op that has no lowering is an error.
    """
    from tilewright.pytorch.export import export_model  # PyTorch is optional.

    return export_model(model, example_args, target)
