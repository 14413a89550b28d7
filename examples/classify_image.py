"""Classifies a picture with a pretrained ResNet-50, in PyTorch and in Tilewright.

python examples/classify_image.py [PICTURE]
"""

import sys

import torch
from PIL import Image
from transformers import ConvNextImageProcessorPil, ResNetForImageClassification

NAME = "microsoft/resnet-50"

if len(sys.argv) > 1:
    picture: Image.Image = Image.open(sys.argv[1])
else:
    picture = Image.effect_mandelbrot((256, 256), (-0.8, 0.05, -0.7, 0.15), 100)
inputs = ConvNextImageProcessorPil.from_pretrained(NAME)(
    picture.convert("RGB"), return_tensors="pt"
)

model = ResNetForImageClassification.from_pretrained(NAME)
fast = torch.compile(model, backend="tilewright", options={"freeze": True, "strict": True})
labels = {int(index): label for index, label in (model.config.id2label or {}).items()}

with torch.no_grad():
    eager, ours = (run(**inputs).logits[0].topk(5).indices.tolist() for run in (model, fast))
print("PyTorch:   ", [labels[index] for index in eager])
print("Tilewright:", [labels[index] for index in ours])
sys.exit(0 if ours == eager else "The predictions differ")
