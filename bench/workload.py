"""A model with seeded random weights, and inputs for it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch import nn
from torch.utils import _pytree as pytree

Input = Any
"""A tensor, or a dictionary of keyword arguments."""


class FirstOutput(nn.Module):
    """A model as a function from one `Input` to one tensor."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: Input) -> torch.Tensor:
        output = self.model(**x) if isinstance(x, dict) else self.model(x)
        first: torch.Tensor = output if isinstance(output, torch.Tensor) else output[0]
        return first


def cast(x: Input, dtype: torch.dtype) -> Input:
    return pytree.tree_map_only(
        torch.Tensor, lambda t: t.to(dtype) if t.is_floating_point() else t, x
    )


def _calibrate(model: nn.Module, x: Input) -> None:
    """Gives each batch norm the statistics of its input, as training would."""

    def observe(norm: Any, arguments: tuple[torch.Tensor]) -> None:
        variance, mean = torch.var_mean(arguments[0], (0, 2, 3))
        norm.running_mean.copy_(mean)
        norm.running_var.copy_(variance)

    norms = [module for module in model.modules() if hasattr(module, "running_mean")]
    hooks = [norm.register_forward_pre_hook(observe) for norm in norms]
    if hooks:
        model(x)
    for hook in hooks:
        hook.remove()


@dataclass(frozen=True)
class Workload:
    title: str
    architecture: Callable[..., nn.Module]
    """A headline model's takes a factor on the usual number of layers."""
    example: Callable[[int], Input]
    """0 gives the usual sizes. Each step up has a larger batch, and another length or image."""

    @torch.no_grad()
    def build(self, dtype: torch.dtype = torch.float32, **changes: int) -> tuple[nn.Module, Input]:
        torch.manual_seed(0)
        model, x = FirstOutput(self.architecture(**changes)).eval(), self.example(0)
        for parameter in model.parameters():
            if parameter.min() == parameter.max():  # A bias of zeros would hide a fault.
                parameter.add_(torch.randn_like(parameter) / 50)
        _calibrate(model, self.example(1))
        return model.to(dtype), cast(x, dtype)
