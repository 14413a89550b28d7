"""Every model of the zoo. The small ones run with the other tests, and the rest in the sweep."""

import pytest
import tilewright as tw
import torch
from checks import assert_close
from measure import BF16_MARGIN, BF16_RMS_MARGIN, F32_TOLERANCE, Accuracy
from models import ZOO
from workload import cast

SMALL = {"albert", "resnet18", "mnist", "autoencoder"}
# Its code loops over the batch, so Dynamo traces each batch size.
RETRACED = {"vilt"}

pytestmark = [
    pytest.mark.usefixtures("inference"),
    pytest.mark.parametrize(
        "name", [pytest.param(name, marks=[pytest.mark.slow] * (name not in SMALL)) for name in ZOO]
    ),
]


def strictly(model, dynamic=None, **options):
    return torch.compile(
        model, backend="tilewright", dynamic=dynamic, options={"strict": True, **options}
    )


def test_f32_and_bf16(name):
    model, x = ZOO[name].build()
    reference = model(x)
    with tw.record() as recording:
        assert_close(strictly(model)(x), reference, F32_TOLERANCE)
    assert recording.executables

    model, x = model.bfloat16(), cast(x, torch.bfloat16)
    eager, ours = (Accuracy.of(f(x).float(), reference) for f in (model, strictly(model)))
    assert ours.rms <= BF16_RMS_MARGIN * eager.rms
    assert ours.atol <= BF16_MARGIN * eager.atol


def test_symbolic_sizes(name):
    model, _ = ZOO[name].build()
    fast = strictly(model, dynamic=True, freeze=True)
    for step in (1, 2):
        x = ZOO[name].example(step)
        expected = model(x)
        with tw.record() as recording:
            assert_close(fast(x), expected, F32_TOLERANCE)
        assert bool(recording.executables) == (step == 1 or name in RETRACED)
