"""Fills in a word with a pretrained DistilBERT, in PyTorch and in Tilewright.

python examples/fill_mask.py ["A sentence with a [MASK] in it." ...]
"""

import sys

import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer

NAME = "distilbert/distilbert-base-uncased"
SENTENCES = sys.argv[1:] or [
    "The capital of France is [MASK].",
    "She put the kettle on and made a cup of [MASK].",
    "Dogs like to [MASK].",
]

tokenizer = AutoTokenizer.from_pretrained(NAME)
model = AutoModelForMaskedLM.from_pretrained(NAME)
# The second length makes Dynamo trace a symbolic graph, which then serves every length.
fast = torch.compile(model, backend="tilewright", options={"strict": True})

for sentence in SENTENCES:
    inputs = tokenizer(sentence, return_tensors="pt")
    masked = inputs.input_ids == tokenizer.mask_token_id
    if not masked.any():
        sys.exit(f"There is no [MASK] in {sentence!r}")
    with torch.no_grad():
        eager, ours = (run(**inputs).logits[masked][0].topk(5).indices for run in (model, fast))
    print(sentence)
    print("  PyTorch:   ", tokenizer.convert_ids_to_tokens(eager))
    print("  Tilewright:", tokenizer.convert_ids_to_tokens(ours))
    if not ours.equal(eager):
        sys.exit("The predictions differ")
