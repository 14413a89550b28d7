"""The small models that the tests and the benchmark train."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import nn
from workload import FirstOutput

CLASSES = 10
STEPS = 20


@dataclass(frozen=True)
class Trainee:
    title: str
    architecture: Callable[[], nn.Module]
    batch: Callable[[], torch.Tensor]

    def build(self) -> nn.Module:
        torch.manual_seed(0)
        return FirstOutput(self.architecture())

    def stepper(self, model: nn.Module, seed: int = 0) -> Callable[[], float]:
        """Each call takes one step on the same batch, and gives its loss."""
        torch.manual_seed(seed)
        x = self.batch()
        labels = torch.randint(CLASSES, x.shape[:1])
        optimiser = torch.optim.SGD(model.parameters(), 0.01, momentum=0.9)

        def step() -> float:
            optimiser.zero_grad()
            loss = nn.functional.cross_entropy(model(x), labels)
            loss.backward()
            optimiser.step()
            return loss.item()

        return step

    def train(self, model: nn.Module, seed: int = 0) -> list[float]:
        step = self.stepper(model, seed)
        return [step() for _ in range(STEPS)]


def _perceptron() -> nn.Module:
    hidden = [nn.Linear(784, 512), nn.ReLU(), nn.Dropout(0.1), nn.Linear(512, 256), nn.GELU()]
    return nn.Sequential(*hidden, nn.Linear(256, CLASSES))


def _convolutional() -> nn.Module:
    first = [nn.Conv2d(3, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU(), nn.MaxPool2d(2)]
    second = [nn.Conv2d(32, 64, 3, padding=1), nn.BatchNorm2d(64), nn.ReLU(), nn.AvgPool2d(4)]
    return nn.Sequential(*first, *second, nn.Flatten(), nn.Linear(1024, CLASSES))


def _transformer() -> nn.Module:
    layers = [
        nn.TransformerEncoderLayer(128, 4, 512, 0.0, "gelu", batch_first=True) for _ in range(2)
    ]
    head = [nn.AdaptiveAvgPool2d((1, 128)), nn.Flatten(), nn.Linear(128, CLASSES)]
    return nn.Sequential(nn.Embedding(1000, 128), *layers, *head)


TRAINEES = {
    "mlp": Trainee("MLP, 64 rows", _perceptron, lambda: torch.randn(64, 784)),
    "cnn": Trainee("CNN, 32 images of 32 px", _convolutional, lambda: torch.randn(32, 3, 32, 32)),
    "transformer": Trainee(
        "Transformer, 16 by 64 tokens", _transformer, lambda: torch.randint(1000, (16, 64))
    ),
}
