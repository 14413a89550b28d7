"""`model.generate` after `model.compile`."""

import copy

import pytest
import tilewright as tw
import torch
import transformers
from generation import CACHES, PRETRAINED, Request, load, prompts_for


def check(eager, request, **options):
    ours = copy.deepcopy(eager)
    ours.compile(backend="tilewright", options={"strict": True, **options})
    expected = request.generate(eager)
    with tw.record() as first:
        assert torch.equal(request.generate(ours), expected)
    # The prompt, the first token, and then a symbolic length if the cache grows.
    assert len(first.executables) == (3 if request.cache == "dynamic" else 2)

    with tw.record() as second, tw.profile() as profile, torch.profiler.profile() as seen:
        assert torch.equal(request.generate(ours), expected)
    assert not second.executables
    heads = [
        one
        for one in profile.kernels
        if any("lm_head" in source for source in one.sources)
        and str(eager.config.vocab_size) in one.shape
        and "mm" in one.name
    ]
    assert sum(kernel.runs for kernel in heads) >= request.tokens
    ops = {event.name for event in seen.events()}
    assert not ops & {
        "aten::mm",
        "aten::addmm",
        "aten::bmm",
        "aten::index_copy",
        "aten::index_copy_",
    }


@pytest.mark.parametrize("cache", CACHES)
def test_a_small_llama(cache):
    config = transformers.LlamaConfig(
        vocab_size=501,
        hidden_size=96,
        intermediate_size=200,
        num_hidden_layers=2,
        num_attention_heads=6,
        num_key_value_heads=2,
        initializer_range=0.2,
    )
    mask = (torch.arange(9) >= torch.tensor([[4], [0]])).long()
    prompts = {
        "input_ids": torch.randint(3, 501, (2, 9)) * mask,
        "attention_mask": mask,
        "pad_token_id": 0,
    }
    check(
        transformers.LlamaForCausalLM(config).eval(),
        Request(prompts, cache, 20),
        freeze=cache == "static",
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", PRETRAINED)
@pytest.mark.parametrize("cache", CACHES)
@pytest.mark.parametrize("batch", [1, 2])
def test_pretrained(name, cache, batch):
    check(load(name), Request(prompts_for(name, batch), cache))
