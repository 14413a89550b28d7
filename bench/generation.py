"""Greedy generation with pretrained models, which it downloads."""

from dataclasses import dataclass
from typing import Any

import torch
import transformers

PRETRAINED = ("openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct")
CACHES = ("dynamic", "static")
PROMPTS = ["The capital of France is", "Once upon a time, in a land far away, there lived"]


def load(name: str) -> Any:
    """In f32, where a rounding is too small to turn a choice between tokens."""
    transformers.logging.disable_progress_bar()
    return transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)


def prompts_for(name: str, batch: int) -> dict[str, Any]:
    """They have different lengths, and are padded on the left."""
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(name, padding_side="left")
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    inputs = tokenizer(PROMPTS[:batch], return_tensors="pt", padding=True)
    return {**inputs, "pad_token_id": tokenizer.pad_token_id}


@dataclass(frozen=True)
class Request:
    prompts: dict[str, Any]
    cache: str
    tokens: int = 100

    def generate(self, model: Any) -> torch.Tensor:
        output: torch.Tensor = model.generate(
            **self.prompts,
            min_new_tokens=self.tokens,
            max_new_tokens=self.tokens,
            do_sample=False,
            cache_implementation=self.cache,
        )
        return output
