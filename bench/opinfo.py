"""Runs PyTorch's own database of op samples, `op_db`, through the back end."""

import contextlib
import enum
import random
import re
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from unittest import mock

import tilewright as tw
import torch
from torch.testing._internal import common_methods_invocations as database
from torch.utils import _pytree as pytree

DTYPES = (torch.float32, torch.int64, torch.bool)
SAMPLES = 3
# Their values are whatever the memory held.
_UNINITIALISED = re.compile(r"(new_)?empty|resize_")


class Status(enum.IntEnum):
    """From best to worst."""

    COMPILED = enum.auto()
    FALLBACK = enum.auto()
    UNTRACED = enum.auto()
    """Dynamo can't make one graph of it."""
    PYTORCH = enum.auto()
    """It differs from eager under `aot_eager` too."""
    WRONG = enum.auto()


@dataclass(frozen=True, order=True)
class Outcome:
    status: Status
    detail: str = ""


def entries(dtype: torch.dtype) -> dict[str, Any]:
    """The jiterator's claim every device, but run only on a GPU."""
    return {
        op.full_name: op
        for op in database.op_db
        if dtype in op.supported_dtypes("cpu") and not op.name.startswith("jiterator")
    }


def _copied(tree: Any) -> Any:
    """With the same strides, offsets and surroundings."""

    def copy(x: torch.Tensor) -> torch.Tensor:
        if x.layout != torch.strided or x.is_conj() or x.is_neg():
            return x.clone()
        return x.new_empty(0).set_(
            x.untyped_storage().clone(), x.storage_offset(), x.shape, x.stride()
        )

    return pytree.tree_map_only(torch.Tensor, copy, tree)


def _results(function: Callable[..., Any], arguments: Any) -> list[Any]:
    """What the call returns, and then what it leaves in its arguments."""
    arguments = _copied(arguments)
    torch.manual_seed(0)
    results = pytree.tree_leaves(function(*arguments))
    return results + [x for x in pytree.tree_leaves(arguments) if isinstance(x, torch.Tensor)]


def _difference(actual: list[Any], expected: list[Any], name: str) -> str:
    try:
        for ours, theirs in zip(actual, expected, strict=True):
            if not isinstance(theirs, torch.Tensor):
                assert ours == theirs or (ours != ours and theirs != theirs), f"{ours} for {theirs}"
            elif _UNINITIALISED.match(name):
                assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
            elif (
                theirs.dtype in (torch.float32, torch.complex64) and theirs.layout == torch.strided
            ):
                # Sums may be reordered, so an error is judged beside a typical result too.
                sizes = theirs.abs().nan_to_num(0, 0, 0)
                atol = 1e-5 * max(1.0, float(sizes.median()) if sizes.numel() else 0)
                torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=atol, equal_nan=True)
            else:
                torch.testing.assert_close(ours, theirs, equal_nan=True)
    except (AssertionError, ValueError) as error:
        return " ".join(str(error).split())[:300]
    return ""


def _check_sample(op: Any, sample: Any, dynamic: bool) -> Outcome:
    function, arguments = op.op, (sample.input, sample.args, sample.kwargs)

    def call(first: Any, rest: Any, keywords: Any) -> Any:
        return function(first, *rest, **keywords)

    def attempt(backend: str, whole: bool) -> str:
        torch.compiler.reset()
        try:
            compiled = torch.compile(call, backend=backend, fullgraph=whole, dynamic=dynamic)
            return _difference(_results(compiled, arguments), expected, op.name)
        except Exception as error:
            return f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"

    expected = _results(call, arguments)
    with tw.record() as recording:
        problem = attempt("tilewright", whole=True)
    if not problem:
        ops = sorted(
            {
                found
                for line in recording.fallbacks
                for found in re.findall(r"\b\w+\.\w+\.\w+: .*", line)
            }
        )
        return Outcome(Status.FALLBACK if recording.fallbacks else Status.COMPILED, "; ".join(ops))
    if not (theirs := attempt("aot_eager", whole=True)):
        return Outcome(Status.WRONG, problem)
    if not (problem := attempt("tilewright", whole=False)):
        return Outcome(Status.UNTRACED, theirs)
    return Outcome(Status.PYTORCH if attempt("aot_eager", whole=False) else Status.WRONG, problem)


@contextlib.contextmanager
def _traceable() -> Iterator[None]:
    """The database seeds each random op as it calls it, which Dynamo can't trace."""

    def unseeded(op: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        return op(*arguments, **keywords)

    with mock.patch.object(database, "wrapper_set_seed", unseeded), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        yield


def check(op: Any, dtype: torch.dtype, seed: int = 0, dynamic: bool = False) -> Outcome:
    """The worst outcome of a few of an entry's samples."""
    torch.manual_seed(seed)
    samples = list(op.sample_inputs("cpu", dtype))
    chosen = random.Random(f"{op.full_name} {dtype} {seed}").sample(
        samples, min(SAMPLES, len(samples))
    )
    with _traceable(), torch.no_grad():
        outcomes = [_check_sample(op, sample, dynamic) for sample in chosen]
    return max(outcomes, default=Outcome(Status.UNTRACED, "it has no samples"))


def sweep(dtype: torch.dtype) -> dict[str, Outcome]:
    return {name: check(op, dtype) for name, op in entries(dtype).items()}
