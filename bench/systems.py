"""The systems that the benchmark compares. Each loads a model and gives a call to time."""

import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tilewright as tw
import torch
from models import WORKLOADS

Call = Callable[[], Any]

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


@dataclass(frozen=True)
class Job:
    workload: str
    dtype: str
    onnx_file: Path
    """The model in f32."""
    example: Any
    """Its input, as NumPy."""

    def build(self) -> tuple[torch.nn.Module, torch.Tensor]:
        return WORKLOADS[self.workload].build(getattr(torch, self.dtype))


def eager(job: Job) -> Call:
    model, x = job.build()
    return lambda: model(x)


def torch_compile(backend: str, **options: Any) -> Callable[[Job], Call]:
    def load(job: Job) -> Call:
        model, x = job.build()
        compiled = torch.compile(model, backend=backend, options=options)
        return lambda: compiled(x)

    return load


def inductor(job: Job) -> Call:
    torch._inductor.config.freezing = True  # Dynamo reads it too, so an option is too late.
    return torch_compile("inductor")(job)


def onnx_runtime(job: Job) -> Call:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = torch.get_num_threads()
    session = onnxruntime.InferenceSession(job.onnx_file, settings, ["CPUExecutionProvider"])
    feed = {session.get_inputs()[0].name: job.example}
    return lambda: session.run(None, feed)[0]


def openvino(job: Job) -> Call:
    # Importing it would report the import to its makers.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    settings = {
        # Left to itself, it runs f32 models in bf16 where the CPU has that.
        "INFERENCE_PRECISION_HINT": {"float32": "f32", "bfloat16": "bf16"}[job.dtype],
        "INFERENCE_NUM_THREADS": torch.get_num_threads(),
        "PERFORMANCE_HINT": "LATENCY",
    }
    request = openvino.Core().compile_model(job.onnx_file, "CPU", settings).create_infer_request()
    return lambda: request.infer([job.example], share_inputs=True, share_outputs=True)[0]


def exported(job: Job) -> Call:
    model, x = job.build()
    executable = tw.export(model, x)
    return lambda: executable(x)[0]


PEERS = {"Eager": eager, "Inductor": inductor, "ONNX Runtime": onnx_runtime, "OpenVINO": openvino}
OURS = {
    "Tilewright, frozen": torch_compile("tilewright", strict=True, freeze=True),
    "Tilewright, exported": exported,
    "Tilewright, default": torch_compile("tilewright", strict=True),
}


def systems_for(dtype: str) -> list[str]:
    """ONNX Runtime has no bf16 on a CPU."""
    return [name for name in PEERS | OURS if dtype == "float32" or name != "ONNX Runtime"]
