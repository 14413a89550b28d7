"""The systems that the benchmark compares. Each loads a job and gives a call to time."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import tilewright as tw
import torch
from jobs import Job
from tilewright.arrays import Array, as_numpy

Call = Callable[[], Any]

os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def first_output(result: Any) -> Array:
    """Of whatever a system's call gives, in f32."""
    if isinstance(result, list | tuple):
        return first_output(result[0])
    return as_numpy(result).astype(np.float32)


def eager(job: Job) -> Call:
    return functools.partial(job.function(), *job.inputs())


def torch_compile(backend: str, **options: Any) -> Callable[[Job], Call]:
    def load(job: Job) -> Call:
        torch.compiler.reset()
        function, inputs = job.function(), job.inputs()
        function(*inputs)  # Transformers sets a model up in its first call, which breaks the graph.
        return functools.partial(torch.compile(function, backend=backend, options=options), *inputs)

    return load


def inductor(job: Job) -> Call:
    from torch._inductor import config

    config.freezing = True  # Dynamo reads it too, so an option is too late.
    config.compile_threads = 1  # Its pool of processes would outlive the compile.
    return torch_compile("inductor")(job)


def onnx_runtime(job: Job) -> Call:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    settings.intra_op_num_threads = tw.thread_count()
    session = onnxruntime.InferenceSession(job.onnx(), settings, ["CPUExecutionProvider"])
    names = (port.name for port in session.get_inputs())
    feed = dict(zip(names, map(as_numpy, job.inputs()), strict=True))
    return functools.partial(session.run, None, feed)


def openvino(job: Job) -> Call:
    # Importing it would report the import to its makers.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino as ov

    core, precision = ov.Core(), {"float32": ov.Type.f32, "bfloat16": ov.Type.bf16}[job.dtype]
    ports = ov.preprocess.PrePostProcessor(model := core.read_model(job.onnx()))
    for position, x in enumerate(inputs := job.inputs()):
        if x.is_floating_point():
            ports.input(position).tensor().set_element_type(precision)
    for position in range(len(model.outputs)):
        ports.output(position).tensor().set_element_type(precision)
    settings = {
        # Left to itself, it runs f32 models in bf16 where the CPU has that.
        "INFERENCE_PRECISION_HINT": precision,
        "INFERENCE_NUM_THREADS": tw.thread_count(),
        "PERFORMANCE_HINT": "LATENCY",
    }
    request = core.compile_model(ports.build(), "CPU", settings).create_infer_request()
    for position, array in enumerate(map(as_numpy, inputs)):
        request.get_input_tensor(position).data.view(array.dtype)[...] = array
    output = request.get_output_tensor(0).data.view(job.dtype)

    def call() -> Any:
        request.infer(share_outputs=True)
        return output

    return call


def exported(job: Job) -> Call:
    return functools.partial(job.executable(), *map(as_numpy, job.inputs()))


PEERS = {"Eager": eager, "Inductor": inductor, "ONNX Runtime": onnx_runtime, "OpenVINO": openvino}
OURS = {
    "Frozen": torch_compile("tilewright", strict=True, freeze=True),
    "Exported": exported,
    "Default": torch_compile("tilewright", strict=True),
}


def runs(system: str, dtype: str) -> bool:
    """ONNX Runtime has no bf16 on a CPU."""
    return dtype == "float32" or system != "ONNX Runtime"
