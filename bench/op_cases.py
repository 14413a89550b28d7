"""The rows of the op tables that Tenstorrent's tt-torch publishes, as programs for each system."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx
import tilewright as tw
import torch
from jobs import Tensors
from torch.nn import functional

_ELEMENTWISE: dict[str, tuple[Callable[..., torch.Tensor], str]] = {
    "multiply": (torch.mul, "Mul"),
    "divide": (torch.div, "Div"),
    "exponential": (torch.exp, "Exp"),
}


@dataclass(frozen=True)
class Case:
    row: dict[str, Any]

    @property
    def op(self) -> str:
        return str(self.row["op"]).removeprefix("stablehlo.")

    @property
    def shapes(self) -> list[list[int]]:
        return list(self.row["inputs"])

    @property
    def is_elementwise(self) -> bool:
        return self.op in _ELEMENTWISE

    @property
    def has_weight(self) -> bool:
        """The second operand of a convolution or an unbatched product is a model's weight."""
        return not self.is_elementwise and not self.row.get("batching_dims")

    @property
    def is_transposed(self) -> bool:
        return "lhs_dilate" in self.row

    @property
    def result_shape(self) -> list[int]:
        x, *others = (torch.empty(shape, device="meta") for shape in self.shapes)
        return list(self.compute(x, *map(self.in_torch_order, others)).shape)

    @property
    def flops(self) -> int:
        x, *weight = self.shapes
        if self.op != "convolution":
            return 0 if self.is_elementwise else 2 * math.prod(x) * weight[0][-1]
        positions = (x if self.is_transposed else self.result_shape)[2:]
        return 2 * x[0] * math.prod(positions) * math.prod(weight[0])

    def __str__(self) -> str:
        shapes = " by ".join("x".join(map(str, shape)) or "scalar" for shape in self.shapes)
        stride: int = max(self.row.get("stride", [1]))
        return f"{self.op} {shapes}" + f", stride {stride}" * (stride > 1)

    def in_torch_order(self, operand: torch.Tensor) -> torch.Tensor:
        """The second operand, as `compute` takes it."""
        if not self.is_transposed:
            return operand
        return operand.flip(0, 1).permute(3, 2, 0, 1).contiguous()

    def _window(self) -> tuple[list[int], list[int], list[int]]:
        """The stride, padding and dilation of PyTorch's or ONNX's op."""
        padding = [low for low, _ in self.row["pad"]]
        if not self.is_transposed:
            return self.row["stride"], padding, self.row["rhs_dilate"]
        cropped = [size - 1 - low for size, low in zip(self.shapes[1], padding, strict=False)]
        return self.row["lhs_dilate"], cropped, self.row["rhs_dilate"]

    def compute(self, *operands: torch.Tensor) -> torch.Tensor:
        if self.is_elementwise:
            return _ELEMENTWISE[self.op][0](*operands)
        x, weight = operands
        if self.op == "dot_general":
            return x @ weight
        stride, padding, dilation = self._window()
        if self.is_transposed:
            return functional.conv_transpose2d(x, weight, None, stride, padding, 0, 1, dilation)
        convolve = functional.conv1d if x.ndim == 3 else functional.conv2d
        return convolve(x, weight, None, stride, padding, dilation, self.row["feature_group_count"])

    def onnx_node(self, operands: Sequence[str], result: str) -> onnx.NodeProto:
        if self.op != "convolution":
            name = _ELEMENTWISE[self.op][1] if self.is_elementwise else "MatMul"
            return onnx.helper.make_node(name, operands, [result])
        stride, padding, dilation = self._window()
        return onnx.helper.make_node(
            "ConvTranspose" if self.is_transposed else "Conv",
            operands,
            [result],
            strides=stride,
            pads=padding * 2,
            dilations=dilation,
            group=self.row["feature_group_count"],
        )

    def stablehlo(self, operands: Sequence[str]) -> str:
        """The op, without its types."""
        row, names = self.row, ", ".join(operands)
        if self.op != "convolution":
            dimensions = (key for key in ("batching_dims", "contracting_dims") if row.get(key))
            clauses = "".join(f", {key} = {row[key][0]} x {row[key][1]}" for key in dimensions)
            return f"stablehlo.{self.op} {names}{clauses}"

        def fields(*keys: str) -> str:
            return ", ".join(f"{key} = {row[key]}" for key in keys if key in row)

        spatial = ", ".join(map(str, range(len(row["stride"]))))
        kernel = f"{spatial}, o, i" if self.is_transposed else f"o, i, {spatial}"
        return (
            f"stablehlo.convolution({names}) "
            f"dim_numbers = [b, f, {spatial}]x[{kernel}]->[b, f, {spatial}], "
            f"window = {{{fields('stride', 'pad', 'lhs_dilate', 'rhs_dilate')}}} "
            f"{{{fields('feature_group_count', 'batch_group_count')}}}"
        )


def read_cases(folder: Path) -> list[Case]:
    files = (folder / name for name in ("core_ops.jsonl", "convolutions.jsonl"))
    return [Case(json.loads(line)) for file in files for line in file.read_text().splitlines()]


@dataclass(frozen=True)
class OpJob:
    """A case with its weight frozen, if it has one."""

    case: Case
    dtype: str
    copies: int = 1
    """The op runs on so many different weights, so that none stays in cache."""
    target: str = "host"

    def _random(self, position: int, shape: Sequence[int]) -> torch.Tensor:
        generator = torch.Generator().manual_seed(self.case.row["row"] * 1000 + position)
        return torch.rand(shape, generator=generator).sub_(0.5).to(getattr(torch, self.dtype))

    def inputs(self) -> Tensors:
        shapes = self.case.shapes[: 1 if self.case.has_weight else None]
        return [self._random(position, shape) for position, shape in enumerate(shapes)]

    def _weights(self) -> Tensors:
        if not self.case.has_weight:
            return []
        first = self._random(1, self.case.shapes[1])
        return [first, *(first.roll(copy) for copy in range(1, self.copies))]

    def function(self, dtype: torch.dtype | None = None) -> Callable[..., Any]:
        compute = self.case.compute
        weights = [self.case.in_torch_order(weight).to(dtype) for weight in self._weights()]
        return (lambda x: [compute(x, weight) for weight in weights]) if weights else compute

    def _graph(self) -> tuple[list[str], list[str], dict[str, list[str]]]:
        """The names of the inputs and the weights, and each result's with its operands'."""
        if not self.case.has_weight:
            inputs = [f"x{position}" for position in range(len(self.case.shapes))]
            return inputs, [], {"y": inputs}
        weights = [f"w{copy}" for copy in range(self.copies)]
        return ["x"], weights, {f"y{weight}": ["x", weight] for weight in weights}

    def onnx(self) -> bytes:
        def declare(name: str, shape: Sequence[int]) -> onnx.ValueInfoProto:
            return onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)

        case, (inputs, weights, results) = self.case, self._graph()
        arrays = (case.in_torch_order(weight).float().numpy() for weight in self._weights())
        graph = onnx.helper.make_graph(
            [case.onnx_node(operands, result) for result, operands in results.items()],
            case.op,
            list(map(declare, inputs, case.shapes)),
            [declare(result, case.result_shape) for result in results],
            list(map(onnx.numpy_helper.from_array, arrays, weights)),
        )
        opsets = [onnx.helper.make_opsetid("", 18)]
        model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=8)
        return bytes(model.SerializeToString())

    def executable(self) -> tw.Executable:
        element = {"float32": "f32", "bfloat16": "bf16"}[self.dtype]
        *types, result = (
            f"tensor<{''.join(f'{size}x' for size in shape)}{element}>"
            for shape in (*self.case.shapes, self.case.result_shape)
        )
        inputs, weights, results = self._graph()
        arguments = [f"%{name}: {kind}" for name, kind in zip(inputs, types, strict=False)]
        arguments += [f"%{name}: {types[1]} {{tilewright.frozen}}" for name in weights]
        returned = ", ".join([result] * len(results))
        lines = [f"func.func @main({', '.join(arguments)}) -> ({returned}) {{"]
        for name, operands in results.items():
            op = self.case.stablehlo([f"%{operand}" for operand in operands])
            lines.append(f"%{name} = {op} : ({', '.join(types)}) -> {result}")
        lines.append(f"return {', '.join(f'%{name}' for name in results)} : {returned} }}")
        return tw.compile("\n".join(lines), target=self.target).freeze(*self._weights())
