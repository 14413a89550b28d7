"""The models that the demo, the benchmark and the tests share. None needs a download."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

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


def _norms_of(model: nn.Module) -> list[nn.BatchNorm2d]:
    return [module for module in model.modules() if isinstance(module, nn.BatchNorm2d)]


@dataclass(frozen=True)
class Workload:
    title: str
    architecture: Callable[[int], nn.Module]
    """Takes a factor on the usual number of layers."""
    example: Callable[[], torch.Tensor]

    @torch.no_grad()
    def build(
        self, dtype: torch.dtype = torch.float32, depth: int = 1
    ) -> tuple[nn.Module, torch.Tensor]:
        """The model with seeded random weights, and an input for it."""
        torch.manual_seed(0)
        model, x = FirstOutput(self.architecture(depth)), self.example()
        if _norms_of(model):
            # They take the statistics of one batch, as training would leave.
            trained = copy.deepcopy(model).train()
            for norm in _norms_of(trained):
                norm.momentum = 1.0
            trained(torch.cat([x, self.example()]))
            model.load_state_dict(trained.state_dict())
        return model.eval().to(dtype), x.to(dtype) if x.is_floating_point() else x


def _labels(count: int) -> dict[int, str]:
    return {index: str(index) for index in range(count)}


def _resnet(depth: int) -> nn.Module:
    depths = [blocks * depth for blocks in (3, 4, 6, 3)]
    config = transformers.ResNetConfig(depths=depths, id2label=_labels(1000))
    return transformers.ResNetForImageClassification(config)


def _mobilenet(depth: int) -> nn.Module:
    config = transformers.MobileNetV2Config(id2label=_labels(1000))
    model = transformers.MobileNetV2ForImageClassification(config)
    blocks: Any = model.mobilenet_v2.layer  # Its configuration has no number of layers.
    for index, block in enumerate(blocks):
        if block.use_residual and depth > 1:
            blocks[index] = nn.Sequential(*(copy.deepcopy(block) for _ in range(depth)))
    return model


def _vit(depth: int) -> nn.Module:
    config = transformers.ViTConfig(num_hidden_layers=12 * depth, id2label=_labels(1000))
    return transformers.ViTForImageClassification(config)


def _segformer(depth: int) -> nn.Module:
    config = transformers.SegformerConfig(depths=[2 * depth] * 4, id2label=_labels(150))
    return transformers.SegformerForSemanticSegmentation(config)


def _distilbert(depth: int) -> nn.Module:
    return transformers.DistilBertModel(transformers.DistilBertConfig(n_layers=6 * depth))


def _gpt2(depth: int) -> nn.Module:
    config = transformers.GPT2Config(n_layer=12 * depth, use_cache=False)
    return transformers.GPT2LMHeadModel(config)


def _image(side: int) -> Callable[[], torch.Tensor]:
    return lambda: torch.randn(1, 3, side, side)


WORKLOADS = {
    "resnet50": Workload("ResNet-50, 224 px", _resnet, _image(224)),
    "mobilenetv2": Workload("MobileNetV2, 224 px", _mobilenet, _image(224)),
    "vit": Workload("ViT-B/16, 224 px", _vit, _image(224)),
    "segformer": Workload("SegFormer-B0, 512 px", _segformer, _image(512)),
    "distilbert": Workload(
        "DistilBERT, 16 tokens", _distilbert, lambda: torch.randint(30522, (1, 16))
    ),
    "gpt2": Workload("GPT-2, 7 tokens", _gpt2, lambda: torch.randint(50257, (1, 7))),
}

DEMO = ("resnet50", "distilbert", "gpt2")
