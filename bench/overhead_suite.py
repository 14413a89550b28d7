"""What a call, a compile and a second thread cost."""

import functools
import statistics
import subprocess
import timeit
from collections.abc import Iterator, Sequence

import numpy as np
import tilewright as tw
import torch
from contest import Process
from measure import burst
from models import ZOO
from tables import ROOT, figure, table
from tilewright.arrays import as_numpy

TINY = """func.func @main(%a: tensor<8xf32>, %b: tensor<8xf32>) -> tensor<8xf32> {
  %sum = stablehlo.add %a, %b : tensor<8xf32>
  return %sum : tensor<8xf32>
}"""

COMPUTE_BOUND = ("resnet50", "mobilenetv2", "vit", "segformer")
DEEP = 10
ROUNDS = 9
TURN_SECONDS = 0.3


def _python_calls() -> list[float]:
    def seconds(function: object, *arguments: object) -> float:
        assert callable(function)
        timer = timeit.Timer(functools.partial(function, *arguments))
        return statistics.median(timer.repeat(101, 1000)) / 1000

    array, tensor = np.ones(8, np.float32), torch.ones(8)
    compiled = torch.compile(lambda a, b: a + b, backend="tilewright")
    return [seconds(tw.compile(TINY), array, array), seconds(compiled, tensor, tensor.clone())]


def calls_table() -> str:
    native = float(subprocess.check_output([ROOT / "build/bin/call-overhead", TINY]))
    with Process() as process:
        times = [native, *process.run(_python_calls)]
    callers = ["C++", "Python", "`torch.compile`, with PyTorch's guards and wrappers"]
    rows = ([caller, figure(time * 1e6)] for caller, time in zip(callers, times, strict=True))
    return table(["Adding two vectors of 8, from", "µs"], rows)


def _compile_seconds(workload: str, depth: int) -> float:
    model, x = ZOO[workload].build(depth=depth)
    with tw.record() as recording:
        tw.export(model, x)
    return recording.seconds


def _compile_row(workload: str) -> Iterator[str]:
    yield ZOO[workload].title
    times = []
    for depth in (1, DEEP):
        with Process() as process:
            times.append(process.run(_compile_seconds, workload, depth))
    yield from (f"{time:.2f}" for time in times)
    yield f"{times[1] / times[0]:.1f}x"


def compiles_table(workloads: Sequence[str]) -> str:
    header = ["Model", "Usual depth, s", f"{DEEP} times the layers, s", "Ratio"]
    return table(header, ([*_compile_row(workload)] for workload in workloads))


def _threads_row(workload: str, threads: int) -> list[str]:
    model, x = ZOO[workload].build()
    call = functools.partial(tw.export(model, x), as_numpy(x))

    def turn(count: int) -> float:
        tw.set_thread_count(count)
        return statistics.median(burst(call, TURN_SECONDS))

    rounds = [(turn(1), turn(threads)) for _ in range(ROUNDS)]
    one, many = map(statistics.median, zip(*rounds, strict=True))
    return [ZOO[workload].title, figure(one * 1e3), figure(many * 1e3), f"{one / many:.2f}x"]


def threads_table(workloads: Sequence[str]) -> str:
    threads, rows = tw.thread_count(), []
    for workload in (name for name in workloads if name in COMPUTE_BOUND):
        with Process() as process:
            rows.append(process.run(_threads_row, workload, threads))
    return table(["Model", "1 thread, ms", f"{threads} threads, ms", "Ratio"], rows)
