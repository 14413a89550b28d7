"""The models that the demo, the benchmark and the tests share. None needs a download."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import transformers
from torch import nn


class FirstOutput(nn.Module):
    """A Hugging Face model as a function from one tensor to one tensor."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        output: torch.Tensor = self.model(x)[0]
        return output


@dataclass(frozen=True)
class Workload:
    title: str
    architecture: Callable[[], nn.Module]
    example: Callable[[], torch.Tensor]

    @torch.no_grad()
    def build(self, dtype: torch.dtype = torch.float32) -> tuple[nn.Module, torch.Tensor]:
        """The model with seeded random weights, and an input for it."""
        torch.manual_seed(0)
        model, x = FirstOutput(self.architecture()), self.example()
        if norms := [module for module in model.modules() if isinstance(module, nn.BatchNorm2d)]:
            for norm in norms:  # They take the statistics of one batch, as training would leave.
                norm.momentum = 1.0
            model.train()(torch.cat([x, self.example()]))
        return model.eval().to(dtype), x.to(dtype) if x.is_floating_point() else x


WORKLOADS = {
    "resnet50": Workload(
        "ResNet-50, 224 px",
        lambda: transformers.ResNetForImageClassification(
            transformers.ResNetConfig(id2label={index: str(index) for index in range(1000)})
        ),
        lambda: torch.randn(1, 3, 224, 224),
    ),
    "distilbert": Workload(
        "DistilBERT, 16 tokens",
        lambda: transformers.DistilBertModel(transformers.DistilBertConfig()),
        lambda: torch.randint(30522, (1, 16)),
    ),
    "gpt2": Workload(
        "GPT-2, 7 tokens",
        lambda: transformers.GPT2LMHeadModel(transformers.GPT2Config(use_cache=False)),
        lambda: torch.randint(50257, (1, 7)),
    ),
}
