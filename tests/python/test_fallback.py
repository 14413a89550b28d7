"""What runs in PyTorch, and that the rest is compiled around it."""

import warnings

import pytest
import tilewright as tw
import torch
from checks import assert_close, assert_matches_eager, compiled

pytestmark = [
    pytest.mark.usefixtures("inference"),
    pytest.mark.filterwarnings("ignore::tilewright.FallbackWarning"),
]


def ops_left(recording):
    return [line.split(": ")[1] for line in recording.fallbacks]


def test_only_the_unsupported_op_falls_back():
    def function(x):
        values, order = (x * 2).topk(9)
        return values.exp() + order + x

    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for rows in (4, 5):
            recording = assert_matches_eager(function, torch.randn(rows, 9), strict=False)
    (warning,) = (one for one in caught if one.category is tw.FallbackWarning)
    place = f"test_fallback.py:{function.__code__.co_firstlineno + 1}: aten.topk"
    assert place in str(warning.message)
    assert len(recording.executables) == 2
    with pytest.raises(Exception, match=f"{place}.*no lowering"):
        assert_matches_eager(function, torch.randn(4, 9))


def test_attention_does_not_pass_for_a_random_op():
    q = torch.randn(1, 2, 3, 8).to(torch.float32)
    attend = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    with pytest.raises(Exception, match="negated lazily"):
        compiled(lambda q: attend(q, q, q)[0])(torch._neg_view(q))


@pytest.mark.parametrize("dynamic", [False, True])
def test_sizes_that_depend_on_data(dynamic):
    def function(x):
        chosen = (x * 2)[x[:, 0] > 0]
        places = (x > 1).nonzero()
        return chosen.softmax(-1) @ x.T, (places * 3).sum(0), chosen.sum(0) / (x > 0).sum().item()

    fast = compiled(function, dynamic, strict=False)
    inputs = [torch.randn(30, 5), torch.randn(30, 5) + 1, -torch.rand(30, 5), -torch.rand(30, 5)]
    inputs[3][7] = 2
    with tw.record() as recording:
        for x in inputs:
            for ours, theirs in zip(fast(x), function(x), strict=True):
                assert_close(ours, theirs)
    assert ops_left(recording) == ["aten.index.Tensor", "aten.nonzero.default"]


@torch.library.custom_op("tests::halve", mutates_args=())
def halve(x: torch.Tensor) -> torch.Tensor:
    return x / 2


halve.register_fake(torch.empty_like)


@torch.library.custom_op("tests::negate_", mutates_args={"x"})
def negate_(x: torch.Tensor) -> None:
    x.neg_()


def test_custom_ops():
    def function(x):
        y = halve(x.exp().T) + 1
        negate_(y[1:])
        return y.tanh()

    recording = assert_matches_eager(function, torch.randn(4, 9), strict=False)
    assert len(recording.fallbacks) == 2


def test_strides_into_an_arguments_storage():
    def function(x):
        return x.view(-1).as_strided((4,), (3,), 1) * 2

    fast, whole = compiled(function, strict=False), torch.arange(24.0)
    for x in (whole[:12].clone(), whole[12:]):
        assert_close(fast(x), function(x))


def test_graph_breaks():
    def function(x):
        y = x.exp()
        if y.sum() > 40:
            y = y * len(y.tolist())
        return y.sqrt()

    fast = torch.compile(function, backend="tilewright", options={"strict": True})
    with tw.record() as recording:
        for x in (torch.zeros(9), torch.full((9,), 2.0)):
            assert_close(fast(x), function(x))
    assert len(recording.executables) >= 3


def test_control_flow_ops():
    def function(x):
        return torch.cond(x.sum() > 0, lambda y: y.sin(), lambda y: y.cos(), (x * 2,)) + 1

    for x in (torch.ones(3), -torch.ones(3)):
        assert_matches_eager(function, x, strict=False)


def test_types_and_devices_that_have_no_lowering():
    def function(x):
        return torch.fft.rfft(x * 2).abs() + 1, (x * 2).to("meta").shape[0]

    assert_matches_eager(function, torch.randn(4, 16), strict=False)
