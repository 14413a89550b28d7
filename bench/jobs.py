"""What the benchmark gives a system to run."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import tilewright as tw
import torch
from models import ZOO

Tensors = Sequence[torch.Tensor]


class Job(Protocol):
    """One computation, in the form that each system takes. Its first output is checked."""

    @property
    def dtype(self) -> str: ...

    def inputs(self) -> Tensors: ...

    def function(self) -> Callable[..., Any]: ...

    def onnx(self) -> Path | bytes:
        """In f32, whatever `dtype` is."""

    def executable(self) -> tw.Executable: ...


@dataclass(frozen=True)
class ModelJob:
    """Each process builds the model for itself, from the same seed."""

    workload: str
    dtype: str
    onnx_file: Path

    @functools.cached_property
    def _built(self) -> tuple[torch.nn.Module, torch.Tensor]:
        return ZOO[self.workload].build(getattr(torch, self.dtype))

    def inputs(self) -> Tensors:
        return self._built[1:]

    def function(self) -> torch.nn.Module:
        return self._built[0]

    def onnx(self) -> Path:
        return self.onnx_file

    def executable(self) -> tw.Executable:
        return tw.export(self.function(), *self.inputs())
