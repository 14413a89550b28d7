"""The models of the zoo that take more than a configuration."""

import copy
import itertools
from typing import Any

import torch
import transformers
from torch import nn


def labels(count: int) -> dict[int, str]:
    return {index: str(index) for index in range(count)}


def mobilenet(depth: int = 1) -> nn.Module:
    config = transformers.MobileNetV2Config(id2label=labels(1000))
    model = transformers.MobileNetV2ForImageClassification(config)
    blocks: Any = model.mobilenet_v2.layer  # Its configuration has no number of layers.
    for index, block in enumerate(blocks):
        if block.use_residual and depth > 1:
            blocks[index] = nn.Sequential(*(copy.deepcopy(block) for _ in range(depth)))
    return model


def from_timm(name: str, **options: Any) -> nn.Module:
    import timm

    return timm.create_model(name, **options)


def stable_diffusion() -> nn.Module:
    """Version 1's."""
    import diffusers

    kind: Any = diffusers.UNet2DConditionModel
    model: nn.Module = kind(cross_attention_dim=768)
    return model


class UNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = [32, 64, 128, 256, 512]
        steps = list(itertools.pairwise(widths))
        self.down = nn.ModuleList(self._block(*pair) for pair in [(3, widths[0]), *steps])
        self.grow = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2) for a, b in reversed(steps))
        self.up = nn.ModuleList(self._block(b, a) for a, b in reversed(steps))
        self.head = nn.Conv2d(widths[0], 1, 1)

    @staticmethod
    def _block(inputs: int, outputs: int) -> nn.Module:
        block = nn.Sequential()
        for width in (inputs, outputs):
            convolution = nn.Conv2d(width, outputs, 3, padding=1, bias=False)
            block += nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())
        return block

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        skips: list[torch.Tensor] = []
        for block in self.down:
            skips.append(block(nn.functional.max_pool2d(skips[-1], 2) if skips else x))
        x = skips.pop()
        for grow, block in zip(self.grow, self.up, strict=True):
            x = block(torch.cat([grow(x), skips.pop()], 1))
        return torch.sigmoid(self.head(x))


def mnist_net() -> nn.Module:
    features = [nn.Conv2d(1, 32, 3), nn.ReLU(), nn.Conv2d(32, 64, 3), nn.ReLU(), nn.MaxPool2d(2)]
    head = [nn.Linear(9216, 128), nn.ReLU(), nn.Dropout(), nn.Linear(128, 10), nn.LogSoftmax(1)]
    return nn.Sequential(*features, nn.Dropout(0.25), nn.Flatten(), *head)


def autoencoder() -> nn.Module:
    widths = [784, 128, 64, 12, 3, 12, 64, 128, 784]
    layers = [x for pair in itertools.pairwise(widths) for x in (nn.Linear(*pair), nn.ReLU())]
    return nn.Sequential(*layers[:-1], nn.Sigmoid())


class Clip(nn.Module):
    """Gives both embeddings and their cosines. The logits are too few to judge an error by."""

    def __init__(self) -> None:
        super().__init__()
        self.clip = transformers.CLIPModel(transformers.CLIPConfig())

    def forward(self, **inputs: Any) -> torch.Tensor:
        output = self.clip(**inputs)
        cosines = output.logits_per_image / self.clip.logit_scale.exp()
        return torch.cat([x.flatten() for x in (output.text_embeds, output.image_embeds, cosines)])
