"""Continues a text with a pretrained GPT-2, in PyTorch and in Tilewright.

python examples/continue_text.py [PROMPT]
"""

import sys
from collections.abc import Callable
from typing import Any

import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = "openai-community/gpt2"
PROMPT = sys.argv[1] if len(sys.argv) > 1 else "The best thing about a good compiler is"

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForCausalLM.from_pretrained(NAME)
fast = torch.compile(model, backend="tilewright", options={"strict": True})


@torch.no_grad()
def continuation(run: Callable[..., Any]) -> str:
    tokens = tokenizer(PROMPT, return_tensors="pt").input_ids
    for _ in range(16):
        likeliest = run(tokens, use_cache=False).logits[:, -1:].argmax(-1)
        tokens = torch.cat([tokens, likeliest], dim=1)
    return str(tokenizer.decode(tokens[0]))


eager, ours = continuation(model), continuation(fast)
print("PyTorch:   ", repr(eager))
print("Tilewright:", repr(ours))
sys.exit(0 if ours == eager else "The predictions differ")
