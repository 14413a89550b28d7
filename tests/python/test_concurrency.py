"""Threads and processes."""

import json
import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import tilewright as tw
import torch
from checks import assert_close, compiled, perceptron, to_torch

pytestmark = pytest.mark.usefixtures("inference")


def test_threads_share_an_executable():
    model, inputs = perceptron(), torch.randn(32, 300, 20)
    executable = tw.export(model, inputs[0])
    with ThreadPoolExecutor(4) as pool:
        outputs = [to_torch(output) for (output,) in pool.map(executable, inputs)]
    assert_close(torch.stack(outputs), model(inputs))


def test_a_forked_child_runs():
    x = torch.randn(300, 20)
    executable, array = tw.export(perceptron(), x), x.numpy()
    (expected,) = executable(array)
    if (child := os.fork()) == 0:
        os._exit(int((executable(array)[0] != expected).any()))
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("freeze", [False, True])
def test_threads_share_a_compiled_model(freeze):
    model = perceptron()
    fast, inputs = (
        compiled(model, dynamic=True, freeze=freeze),
        [torch.randn(200 + 7 * n, 20) for n in range(200)],
    )
    fast(inputs[0])
    with ThreadPoolExecutor(4) as pool:
        for actual, x in zip(pool.map(torch.no_grad()(fast), inputs), inputs, strict=True):
            assert_close(actual, model(x))


def test_a_run_releases_the_gil():
    fast, x = compiled(lambda x: x @ x), torch.randn(1500, 1500)
    fast(x)
    runner, inside = threading.Thread(target=torch.no_grad()(fast), args=[x]), 0
    runner.start()
    while frame := sys._current_frames().get(runner.ident):
        # With the GIL held, this thread would see that line only as the run ends.
        inside += frame.f_code.co_filename.endswith("segment.py")
    assert inside > 100


@pytest.mark.parametrize("count", [1, 3])
def test_the_thread_count_is_pytorchs(count, tmp_path):
    fast, x, before = compiled(lambda x: x @ x), torch.randn(1000, 1000), torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        fast(x)
        with tw.profile() as profile:
            for _ in range(10):
                actual = fast(x)
    finally:
        torch.set_num_threads(before)
    assert_close(actual, x @ x)
    profile.write_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())
    assert len({event["tid"] for event in events if event["ph"] == "X"}) == count


def test_a_failed_run_leaves_the_threads_usable():
    def function(x, index):
        y = x @ x
        return y[y[0, :1].sign().long() + index] @ x

    fast, x = compiled(function), torch.rand(300, 300)
    for _ in range(20):
        with pytest.raises(IndexError):
            fast(x, torch.tensor([299]))
        assert_close(fast(x, torch.tensor([3])), function(x, torch.tensor([3])))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_forked_data_loader(threads):
    fast, images = compiled(lambda x: (x @ x).tanh()), torch.randn(4, 200, 200) / 20
    expected = torch.stack([fast(image) for image in images])
    loader = torch.utils.data.DataLoader(
        [image.numpy() for image in images],
        batch_size=None,
        collate_fn=lambda x: fast(torch.from_numpy(x)).numpy(),
        num_workers=2,
        worker_init_fn=lambda _: torch.set_num_threads(threads),
        multiprocessing_context="fork",
        timeout=60,
    )
    assert_close(torch.stack([*map(torch.from_numpy, loader)]), expected)
