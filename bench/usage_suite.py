"""Generation, training, new sizes and mapped weights, through `torch.compile`."""

import functools
import itertools
import random
import statistics
import timeit
from collections.abc import Callable, Sequence
from typing import Any

import torch
import transformers
from contest import Process
from generation import CACHES, PRETRAINED, Request, load, prompts_for
from measure import in_turns
from models import ZOO
from tables import figure, table
from trainees import TRAINEES

Row = list[str]


def _compiled(model: torch.nn.Module, **options: bool) -> Any:
    return torch.compile(model, backend="tilewright", options={"strict": True, **options})


def _rows(measure: Callable[..., Row], cases: Sequence[Sequence[object]]) -> list[Row]:
    rows = []
    for case in cases:
        with Process() as process:
            rows.append(process.run(measure, *case))
        print(" | ".join(rows[-1]), flush=True)
    return rows


def _against(eager: float, ours: float, unit: float = 1e-3) -> Row:
    return [figure(eager / unit), figure(ours / unit), f"{eager / ours:.2f}x"]


def _generation_row(name: str, cache: str, batch: int) -> Row:
    request, eager, ours = Request(prompts_for(name, batch), cache), load(name), load(name)
    ours.compile(backend="tilewright", options={"strict": True})
    if not torch.equal(request.generate(ours), request.generate(eager)):
        raise RuntimeError(f"{name}: the tokens are not eager's")
    times = in_turns(lambda: request.generate(eager), lambda: request.generate(ours))
    return [name.partition("/")[2], cache, str(batch), *_against(times[0], times[1], unit=1)]


def generation_table() -> str:
    rows = _rows(_generation_row, [*itertools.product(PRETRAINED, CACHES, (1, 2))])
    return table(["Model", "Cache", "Batch", "Eager, s", "Ours, s", "Speed-up"], rows, labels=2)


@torch.enable_grad()
def _training_row(name: str) -> Row:
    trainee = TRAINEES[name]
    steps = [trainee.stepper(model) for model in (trainee.build(), _compiled(trainee.build()))]
    steps[1]()
    return [f"A step of training: {trainee.title}", *_against(*in_turns(*steps))]


@torch.enable_grad()
def _gradients_row(name: str) -> Row:
    model, x = ZOO[name].build()
    model(x)
    fast = _compiled(model)
    fast(x)
    return [
        f"`eval()` without `no_grad`: {ZOO[name].title}",
        *_against(*in_turns(lambda: model(x), lambda: fast(x))),
    ]


def gradients_table(models: Sequence[str]) -> str:
    rows = _rows(_training_row, [[name] for name in TRAINEES]) + _rows(
        _gradients_row, [[name] for name in models]
    )
    return table(["Work", "Eager, ms", "Ours, ms", "Speed-up"], rows)


def _new_size_row(freeze: bool) -> Row:
    """Each length is called twice. Calls vary by more than the cost, so it takes a median."""
    model = transformers.BertModel(transformers.BertConfig()).eval()
    fast = _compiled(model, freeze=freeze)
    for length in (2, 3, 4):
        fast(torch.ones(1, length, dtype=torch.int64))
    lengths = random.Random(0).sample(range(5, 513), 100)
    extras = []
    for x in (torch.randint(30000, (1, length)) for length in lengths):
        first, second = timeit.repeat(functools.partial(fast, x), number=1, repeat=2)
        extras.append((first - second) * 1e3)
    return [
        "Frozen" if freeze else "Default",
        *(f"{extra:.2f}" for extra in statistics.quantiles(extras)),
    ]


def new_sizes_table() -> str:
    header = ["A new length on BERT-base, extra ms", "Lower quartile", "Median", "Upper quartile"]
    return table(header, _rows(_new_size_row, [[False], [True]]))


def _mapped_row(name: str, length: int) -> Row:
    mapped, aligned = load(name), load(name)
    offsets = {weight.data_ptr() % 64 for weight in mapped.parameters()}
    for weight in aligned.parameters():
        weight.data = weight.data.clone()
    x = torch.randint(30000, (1, length))
    calls = [functools.partial(_compiled(model), x, use_cache=False) for model in (aligned, mapped)]
    for call in calls:
        call()
    times = in_turns(*calls, rounds=7)
    return [f"GPT-2, {length} tokens", str(max(offsets)), *_against(times[0], times[1])]


def mapped_table() -> str:
    header = [
        "Weights from `from_pretrained`",
        "Bytes off a cache line",
        "Aligned copy, ms",
        "Mapped, ms",
        "Ratio",
    ]
    return table(header, _rows(_mapped_row, [(PRETRAINED[0], length) for length in (1, 16, 256)]))
