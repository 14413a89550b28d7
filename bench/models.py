"""The zoo: the one list of models for the demo, the benchmarks, the tests and the docs.

None needs a download. All have their true widths, and only the two of 7B have fewer layers.
"""

from collections.abc import Callable
from typing import Any

import architectures
import torch
import transformers
from architectures import from_timm, labels
from torch import nn
from workload import Input, Workload

Example = Callable[[int], Input]


def _hub(name: str, **settings: Any) -> Callable[..., nn.Module]:
    """A class of transformers, with these changes to its default configuration."""

    def build(depth: int = 1) -> nn.Module:
        kind = getattr(transformers, name)
        config = kind.config_class(**settings)
        if hasattr(config, "depths"):
            config.depths = [blocks * depth for blocks in config.depths]
        elif depth != 1:
            config.num_hidden_layers *= depth
        config.use_cache = False
        model: nn.Module = kind(config)
        return model

    return build


def _image(side: int, growth: int = 32, channels: int = 3) -> Example:
    return lambda step: torch.randn(1 + step, channels, *[side + growth * step] * 2)


def _tokens(length: int, vocabulary: int = 30000) -> Example:
    return lambda step: torch.randint(vocabulary, (1 + step, length + 5 * step))


def _keywords(**examples: Example) -> Example:
    return lambda step: {name: example(step) for name, example in examples.items()}


def _mask(length: int) -> Example:
    """The rows after the first end in padding."""

    def example(step: int) -> torch.Tensor:
        positions = torch.arange(length + 5 * step)
        return (positions < len(positions) - 3 * torch.arange(1 + step)[:, None]).long()

    return example


def _text(length: int, **more: Example) -> Example:
    return _keywords(input_ids=_tokens(length), attention_mask=_mask(length), **more)


def _any_image(side: int, **more: Example) -> Example:
    """For a model that can resize its table of positions."""
    return _keywords(pixel_values=_image(side), interpolate_pos_encoding=lambda _: True, **more)


def _vit_image(step: int) -> Input:
    return _any_image(224)(step) if step else _image(224)(step)


_IMAGENET = labels(1000)

ZOO = {
    "llama": Workload(
        "Llama 7B, 2 layers, 32 tokens", _hub("LlamaForCausalLM", num_hidden_layers=2), _text(32)
    ),
    "falcon": Workload(
        "Falcon 7B, 2 layers, 32 tokens", _hub("FalconForCausalLM", num_hidden_layers=2), _text(32)
    ),
    "bloom": Workload(
        "BLOOM 560M, 32 tokens",
        _hub("BloomForCausalLM", hidden_size=1024, n_layer=24, n_head=16),
        _text(32),
    ),
    "xglm": Workload("XGLM 564M, 19 tokens", _hub("XGLMForCausalLM"), _text(19)),
    "gpt2": Workload("GPT-2, 7 tokens", _hub("GPT2LMHeadModel"), _tokens(7, 50257)),
    "bert": Workload("BERT-base, 128 tokens", _hub("BertForMaskedLM"), _text(128)),
    "distilbert": Workload("DistilBERT, 16 tokens", _hub("DistilBertModel"), _tokens(16, 30522)),
    "albert": Workload(
        "ALBERT-base, 12 tokens",
        _hub("AlbertForMaskedLM", hidden_size=768, num_attention_heads=12, intermediate_size=3072),
        _text(12),
    ),
    "xlm-roberta": Workload(
        "XLM-RoBERTa-base, 10 tokens", _hub("XLMRobertaForMaskedLM", vocab_size=250002), _text(10)
    ),
    "squeezebert": Workload("SqueezeBERT, 8 tokens", _hub("SqueezeBertModel"), _text(8)),
    "t5": Workload(
        "T5-small, 15 tokens",
        _hub("T5ForConditionalGeneration"),
        _text(15, decoder_input_ids=_tokens(10)),
    ),
    "perceiver": Workload(
        "Perceiver IO, 512 bytes",
        _hub("PerceiverForMaskedLM", qk_channels=256, v_channels=1280),
        _keywords(inputs=_tokens(512, 262), attention_mask=_mask(512)),
    ),
    "vit": Workload(
        "ViT-B/16, 224 px", _hub("ViTForImageClassification", id2label=_IMAGENET), _vit_image
    ),
    "beit": Workload(
        "BEiT-base, 224 px",
        _hub("BeitForImageClassification", use_relative_position_bias=True, id2label=_IMAGENET),
        _vit_image,
    ),
    "clip": Workload(
        "CLIP ViT-B/32, 224 px",
        architectures.Clip,
        _any_image(224, input_ids=lambda step: _tokens(7)(step + 3)),
    ),
    "vilt": Workload(
        "ViLT, 384 px",
        _hub("ViltForQuestionAnswering", id2label=labels(3129)),
        _text(8, pixel_values=_image(384)),
    ),
    "detr": Workload(
        "DETR ResNet-50, 480 px", _hub("DetrForObjectDetection", id2label=labels(91)), _image(480)
    ),
    "yolos": Workload(
        "YOLOS-tiny, 512 px",
        _hub(
            "YolosForObjectDetection",
            hidden_size=192,
            num_attention_heads=3,
            intermediate_size=768,
            id2label=labels(91),
        ),
        _image(512),
    ),
    "segformer": Workload(
        "SegFormer-B0, 512 px",
        _hub("SegformerForSemanticSegmentation", id2label=labels(150)),
        _image(512),
    ),
    "glpn": Workload(
        "GLPN, 320 px",
        _hub("GLPNForDepthEstimation", hidden_sizes=[64, 128, 320, 512], depths=[3, 8, 27, 3]),
        _image(320),
    ),
    "mixer": Workload("MLP-Mixer B/16, 224 px", lambda: from_timm("mixer_b16_224"), _image(224, 0)),
    "resnet18": Workload(
        "ResNet-18, 224 px", lambda: from_timm("resnet18", zero_init_last=False), _image(224)
    ),
    "resnet50": Workload(
        "ResNet-50, 224 px", _hub("ResNetForImageClassification", id2label=_IMAGENET), _image(224)
    ),
    "mobilenetv2": Workload("MobileNetV2, 224 px", architectures.mobilenet, _image(224)),
    "darknet": Workload(
        "Darknet-53, 256 px", lambda: from_timm("darknet53", zero_init_last=False), _image(256)
    ),
    "unet": Workload("U-Net, 256 px", architectures.UNet, _image(256)),
    "stable-diffusion": Workload(
        "Stable Diffusion's UNet, 256 px",
        architectures.stable_diffusion,
        _keywords(
            sample=_image(32, -8, 4),
            timestep=lambda _: torch.tensor(500),
            encoder_hidden_states=lambda step: torch.randn(1 + step, 77, 768),
        ),
    ),
    "whisper": Workload(
        "Whisper-tiny, 30 s",
        _hub("WhisperForConditionalGeneration"),
        _keywords(
            input_features=lambda step: torch.randn(1 + step, 80, 3000),
            decoder_input_ids=_tokens(4),
        ),
    ),
    "mnist": Workload("MNIST net", architectures.mnist_net, _image(28, 0, 1)),
    "autoencoder": Workload(
        "Autoencoder", architectures.autoencoder, lambda step: torch.rand(1 + step, 784)
    ),
}

HEADLINE = ("resnet50", "mobilenetv2", "vit", "segformer", "distilbert", "gpt2")
DEMO = ("resnet50", "distilbert", "gpt2")
