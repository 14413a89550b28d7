"""PyTorch's own database of op samples."""

import pytest
import torch

pytestmark = pytest.mark.slow


@pytest.fixture
def opinfo():
    import opinfo  # Importing the database changes some of PyTorch's settings.

    return opinfo


@pytest.mark.parametrize("dtype", [torch.float32, torch.int64, torch.bool], ids=str)
def test_no_sample_is_wrong(dtype, opinfo):
    outcomes = opinfo.sweep(dtype)
    assert {name: one for name, one in outcomes.items() if one.status == opinfo.Status.WRONG} == {}
    if dtype == torch.float32:
        compiled = [one for one in outcomes.values() if one.status == opinfo.Status.COMPILED]
        assert len(compiled) >= 0.75 * len(outcomes)


def test_the_sweep_sees_a_wrong_lowering(opinfo, monkeypatch):
    from tilewright.pytorch import translate

    monkeypatch.setattr(translate, "_op_of", lambda node: str(node.target).replace("cos", "sin"))
    outcome = opinfo.check(opinfo.entries(torch.float32)["cos"], torch.float32)
    assert outcome.status == opinfo.Status.WRONG
