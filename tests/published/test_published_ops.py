"""The op tables that Tenstorrent's tt-torch publishes, from the folder in `TILEWRIGHT_OP_CASES`.

The tables are not part of this project, so `./dev test` leaves these out.
"""

import json
import math
import os
import re
from pathlib import Path

import pytest
import tilewright as tw
import torch
from checks import assert_close, program, tensor_type, to_numpy, to_torch
from op_cases import Case

CASES = Path(os.environ["TILEWRIGHT_OP_CASES"])
GIANT = 50_000_000

each_float = pytest.mark.parametrize("dtype", ["float32", "bfloat16"])


def rows(name):
    lines = [json.loads(line) for line in (CASES / name).read_text().splitlines()]
    return [
        pytest.param(
            row,
            id=f"{row.get('op', 'layout').removeprefix('stablehlo.')}-{row.get('row', index)}",
            marks=[pytest.mark.slow] * (sum(map(math.prod, row.get("inputs", []))) > GIANT),
        )
        for index, row in enumerate(lines)
    ]


@each_float
@pytest.mark.parametrize("row", rows("core_ops.jsonl") + rows("convolutions.jsonl"))
def test_op(row, dtype):
    """The reference is computed in f32 from the same operands, and then rounded."""
    case = Case(row)
    torch.manual_seed(row["row"])
    inputs = [torch.randn(shape).to(getattr(torch, dtype)) for shape in case.shapes]
    first, *others = (x.float() for x in inputs)
    expected = case.compute(first, *map(case.in_torch_order, others)).to(inputs[0].dtype)
    types = [tensor_type(x.shape, dtype) for x in (*inputs, expected)]
    body = f"%r = {case.stablehlo(['%a', '%b'][: len(inputs)])} : $types"
    executable = tw.compile(program(body, types[:-1], types[-1]), target="n150")

    if case.op == "convolution":
        ttnn_op = "ttnn.conv_transpose2d" if case.is_transposed else "ttnn.conv2d"
    else:  # The tables use the Python library's name for division, and the IR has its own.
        ttnn_op = {"ttnn.div": "ttnn.divide"}.get(row["ttnn"], row["ttnn"])
    assert executable.op_counts().get(ttnn_op) == 1

    actual = to_torch(executable(*map(to_numpy, inputs))[0])
    if case.op == "exponential":
        assert actual.allclose(expected, rtol=2 * torch.finfo(actual.dtype).eps, atol=0)
    elif case.is_elementwise:
        assert actual.equal(expected) or actual.allclose(expected, 0, 0, equal_nan=True)
    else:
        assert_close(actual, expected)


def result_layout(body, shape, target):
    kind = tensor_type(shape, "bfloat16")
    text = tw.compile(program(body, [kind], kind), target=target).ir("ttnn")
    alias = re.search(r"return .*(#ttnn_layout\d*)>", text)[1]
    return re.search(rf"^{alias} = #ttnn.ttnn_layout<\(.*?\) -> (.*)>$", text, re.M)[1]


@pytest.mark.parametrize("target", ["n150", "p150"])
@pytest.mark.parametrize("row", rows("layouts.jsonl"))
def test_layout(row, target):
    body = f'%r = "ttnn.to_layout"(%a) <{{layout = #ttnn.layout<{row["layout"]}>}}> : $types'
    element = "!ttcore.tile<32x32, bf16>" if row["layout"] == "tile" else "bf16"
    memref = f"memref<{row['memref'][0]}x{row['memref'][1]}x{element}, #dram>"
    expected = f"{row['mapping_to']}, <1x1>, {memref}, <interleaved>"
    assert result_layout(body, row["shape"], target) == expected


def test_traced_multiplies():
    lines = (CASES / "tables/ttnn.multiply.md").read_text().splitlines()
    table = [line.split(" | ") for line in lines if line.startswith("| ttnn.multiply")]
    assert len(table) == 14
    for cells in table:
        shape = re.search(r"tensor<\[([\d,]+),bf16\]>", cells[1])[1].split(",")
        layouts = re.findall(
            r"mapping_to: (\(.*?\)), memory_config: \((\d+), (\d+), '(.*?)', '(\w+)'\)",
            " ".join(cells),
        )
        ((mapping, rows, columns, tile, memory),) = set(layouts)
        expected = (
            f"{mapping}, <1x1>, memref<{rows}x{columns}x!ttcore.{tile}, #{memory}>, <interleaved>"
        )
        body = f"%r = stablehlo.multiply %a, %a : {tensor_type(shape, 'bfloat16')}"
        assert result_layout(body, shape, "n150") == expected
