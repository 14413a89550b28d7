"""What the benchmark gives a system to run."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import tilewright as tw
import torch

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
    dtype: str
    folder: Path
    """Holds `model.pt`, `input.pt` and `model.onnx`, all in f32."""

    def inputs(self) -> Tensors:
        x = torch.load(self.folder / "input.pt")
        return [x.to(getattr(torch, self.dtype)) if x.is_floating_point() else x]

    def function(self) -> torch.nn.Module:
        model: torch.nn.Module = torch.load(self.folder / "model.pt", weights_only=False)
        return model.to(getattr(torch, self.dtype))

    def onnx(self) -> Path:
        return self.folder / "model.onnx"

    def executable(self) -> tw.Executable:
        return tw.export(self.function(), *self.inputs())
