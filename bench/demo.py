"""Compiles three real models, checks them against PyTorch, and times both."""

import functools
import statistics
import sys
import textwrap
import time

import tilewright as tw
import torch
from measure import F32_TOLERANCE, Accuracy, burst
from models import DEMO, ZOO
from workload import Workload

# Long enough for the other system's thread pool to stop spinning.
SETTLE_SECONDS = 0.25


@torch.no_grad()
def show(workload: Workload) -> bool:
    print(f"\n{workload.title}", flush=True)
    model, x = workload.build()
    fast = torch.compile(model, backend="tilewright", options={"freeze": True, "strict": True})
    start = time.perf_counter()
    with tw.record() as recording:
        output = fast(x)
    first_call = time.perf_counter() - start

    (executable,) = recording.executables
    counts = sorted(executable.op_counts().items(), key=lambda entry: -entry[1])
    for label, prefix in (("TT-NN ops", "ttnn."), ("Host ops", "stablehlo.")):
        ops = [f"{op.removeprefix(prefix)}:{n}" for op, n in counts if op.startswith(prefix)]
        text = " ".join(ops) or "none"
        print(textwrap.fill(text, 100, initial_indent=f"  {label:11}", subsequent_indent=" " * 13))

    accuracy = Accuracy.of(output, model(x))
    matches = accuracy.relative <= F32_TOLERANCE
    verdict = "matches PyTorch" if matches else "DOES NOT MATCH PyTorch"
    print(f"  Accuracy   PCC {accuracy.pcc:.9f}, ATOL {accuracy.atol:.1e}: {verdict}")
    tracing = first_call - recording.seconds
    print(f"  Compile    {recording.seconds:.2f} s, after {tracing:.1f} s of PyTorch's tracing")

    eager_times: list[float] = []
    our_times: list[float] = []
    for _ in range(3):
        for times, function in ((eager_times, model), (our_times, fast)):
            time.sleep(SETTLE_SECONDS)
            times += burst(functools.partial(function, x), 0.3)
    eager, ours = statistics.median(eager_times), statistics.median(our_times)
    print(f"  Speed      {ours * 1e3:.1f} ms against eager's {eager * 1e3:.1f} ms: ", end="")
    print(f"{eager / ours:.1f}x")
    return matches


def main() -> None:
    threads = torch.get_num_threads()
    print(f"Hugging Face models with seeded random weights, frozen, f32, on {threads} threads")
    results = [show(ZOO[name]) for name in DEMO]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
