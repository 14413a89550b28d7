"""StableHLO's structured ops, against NumPy and PyTorch."""

import numpy as np
import pytest
import tilewright as tw
import torch
from checks import assert_computes, program, run, type_of
from numpy.lib.stride_tricks import sliding_window_view
from torch.nn import functional

pytestmark = pytest.mark.usefixtures("each_isa")


def whole(*shape, dtype="float32"):
    """Small integers, on which sums and products are exact."""
    return np.random.default_rng(len(shape)).integers(-4, 5, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["bool", "int8", "bfloat16", "float32", "int64"])
def test_movement(dtype):
    x = whole(19, 3, 37, dtype=dtype)
    zero = np.zeros((), dtype)
    assert_computes("%r = stablehlo.transpose %a, dims = [2, 1, 0] : $types", [x], x.T)
    assert_computes("%r = stablehlo.reshape %a : $types", [x], x.reshape(57, 37))
    assert_computes("%r = stablehlo.reverse %a, dims = [0, 2] : $types", [x], x[::-1, :, ::-1])
    assert_computes(
        "%r = stablehlo.slice %a [1:19:5, 2:3, 3:36:2] : $types", [x], x[1::5, 2:, 3:36:2]
    )
    assert_computes(
        "%r = stablehlo.broadcast_in_dim %a, dims = [3, 0, 1] : $types",
        [x[:, :1]],
        np.broadcast_to(x[:, 0].T[:, None], (2, 37, 5, 19)),
    )
    parts = [x[..., :1], x[..., :0], x, x[..., :20]]
    body = "%r = stablehlo.concatenate %a, %b, %c, %d, dim = 2 : $types"
    assert_computes(body, parts, np.concatenate(parts, 2))
    padded = np.zeros((21, 3, 112), dtype)
    padded[2:, :, 1:110:3] = x
    body = "%r = stablehlo.pad %a, %b, low = [2, -1, 1], high = [0, 0, 2], interior = [0, 0, 2] : $types"
    assert_computes(body, [x, zero], padded[:, 1:])


def test_constants_and_iota():
    assert_computes(
        "%r = stablehlo.iota dim = 0 : tensor<3x20xui8>", [], np.indices((3, 20), np.uint8)[0]
    )
    for text, value in [
        ("[true, false, true]", np.array([True, False, True])),
        ("true", np.ones(3, bool)),
        ("9007199254740993", np.full(2, 2**53 + 1)),
        ("4294967295", np.full(2, 2**32 - 1, np.uint32)),
        ("0.1", np.full(2, 0.1)),
        ("[1.5, 0xFF80]", np.array([1.5, -np.inf], "bfloat16")),
    ]:
        assert_computes(f"%r = stablehlo.constant dense<{text}> : {type_of(value)}", [], value)


@pytest.mark.parametrize(("start", "clamped"), [(-5, 0), (4, 4), (2**40, 10)])
def test_dynamic_slices_clamp(start, clamped):
    x, update, starts = whole(4, 30), whole(2, 20) + 9, [np.array(1), np.array(start)]
    window = np.s_[1:3, clamped : clamped + 20]
    body = "%r = stablehlo.dynamic_slice %a, %b, %c, sizes = [2, 20] : $types"
    assert_computes(body, [x, *starts], x[window])
    updated = x.copy()
    updated[window] = update
    body = "%r = stablehlo.dynamic_update_slice %a, %b, %c, %d : $types"
    assert_computes(body, [x, update, *starts], updated)


def gather(numbers, sizes):
    return (
        f'%r = "stablehlo.gather"(%a, %b) <{{dimension_numbers = #stablehlo.gather<{numbers}>, '
        f"slice_sizes = array<i64: {sizes}>}}> : $types"
    )


def test_gather():
    x, indices = whole(7, 40), whole(7, 21, dtype="int32") * 3
    rows = (
        "offset_dims = [2], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 2"
    )
    assert_computes(gather(rows, "1, 40"), [x, indices], x[indices.clip(0, 6)])
    batched = (
        "collapsed_slice_dims = [1], operand_batching_dims = [0], "
        "start_indices_batching_dims = [0], start_index_map = [1], index_vector_dim = 2"
    )
    assert_computes(
        gather(batched, "1, 1"), [x, indices], np.take_along_axis(x, indices.clip(0), 1)
    )
    corners = np.array([[1, 39, 2**63], [0, 2, 9]], np.uint64)
    assert_computes(
        gather("offset_dims = [0, 2], start_index_map = [1, 0]", "2, 3"),
        [x, corners],
        np.stack([x[0:2, 1:4], x[2:4, 37:40], x[5:7, 37:40]], 1),
    )


def scatter(numbers, result="%sum"):
    return f"""%r = "stablehlo.scatter"(%a, %b, %c) ({{
      ^bb0(%old: tensor<f32>, %new: tensor<f32>):
        {"%sum = stablehlo.add %old, %new : tensor<f32>" * (result == "%sum")}
        stablehlo.return {result} : tensor<f32>
    }}) {{scatter_dimension_numbers = #stablehlo.scatter<{numbers}>}} : $types"""


def test_scatter(each_isa):
    x, updates = whole(7, 4001), whole(300, 4001)
    indices = np.arange(300, dtype=np.int32) * 5 % 11 - 2
    inside = (indices >= 0) & (indices < 7)
    rows = "update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1"
    added, replaced = x.copy(), x.copy()
    np.add.at(added, indices[inside], updates[inside])
    replaced[indices[inside]] = updates[inside]
    assert_computes(scatter(rows), [x, indices, updates], added)
    assert_computes(scatter(rows, "%new"), [x, indices, updates], replaced)

    # Windows that overlap, and hang over the edges.
    starts, windows = np.array([-1, 0, 3, 2**63 - 1, -(2**63)]), whole(5, 3)
    padded = np.zeros(7, np.float32)
    for start, window in zip(starts[:3], windows, strict=False):
        padded[start + 1 : start + 4] += window
    sliding = "update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1"
    assert_computes(scatter(sliding), [np.zeros(5, np.float32), starts, windows], padded[1:6])


@pytest.mark.parametrize("axes", [[0], [1], [2], [0, 2], [2, 1], [0, 1, 2], []])
@pytest.mark.parametrize(
    ("op", "function", "dtype"),
    [
        ("add", np.add, "float32"),
        ("maximum", np.maximum, "int16"),
        ("multiply", np.multiply, "int64"),
        ("xor", np.bitwise_xor, "bool"),
    ],
)
def test_reduce(op, function, dtype, axes):
    x, initial = whole(5, 3, 37, dtype=dtype), np.array(3, dtype)
    expected = np.asarray(function.reduce(x, tuple(axes), dtype, initial=initial))
    body = f"%r = stablehlo.reduce(%a init: %b) applies stablehlo.{op} across dimensions = {axes} : $types"
    assert_computes(body, [x, initial], expected)


def test_a_long_sum_keeps_its_accuracy():
    x = np.full(30_000_001, 0.1, np.float32)
    body = (
        "%r = stablehlo.reduce(%a init: %b) applies stablehlo.add across dimensions = [0] : $types"
    )
    zero = np.zeros((), np.float32)
    assert run(body, [x, zero], zero) == pytest.approx(x.sum(dtype=np.float64), rel=1e-5)


def test_reduce_window():
    x = whole(9, 40)
    dilated = np.ones((20, 41), np.float32)
    dilated[2:19:2, 1:] = x
    expected = sliding_window_view(dilated, (3, 5))[::2, ::3, :, ::2].sum((2, 3)) + 1
    body = """%r = "stablehlo.reduce_window"(%a, %b) <{window_dimensions = array<i64: 3, 3>,
        window_strides = array<i64: 2, 3>, base_dilations = array<i64: 2, 1>,
        window_dilations = array<i64: 1, 2>, padding = dense<[[2, 1], [1, 0]]> : tensor<2x2xi64>}> ({
      ^bb0(%x: tensor<f32>, %y: tensor<f32>):
        %s = stablehlo.add %x, %y : tensor<f32>
        stablehlo.return %s : tensor<f32>
      }) : $types"""
    assert_computes(body, [x, np.ones((), np.float32)], expected)


@pytest.mark.parametrize(
    ("operands", "result"),
    [
        ("float32", "float32"),
        ("bfloat16", "float32"),
        ("float16", "float32"),
        ("float64", "float64"),
        ("int8", "int32"),
    ],
)
@pytest.mark.parametrize(
    ("formula", "sizes"),
    [
        ("mk,kn->mn", {"m": 1, "k": 1, "n": 1}),
        ("mk,kn->mn", {"m": 300, "k": 1100, "n": 131}),
        ("mk,kn->mn", {"m": 7, "k": 33, "n": 48}),
        ("mk,nk->mn", {"m": 7, "k": 4200, "n": 200}),
        ("mk,nk->mn", {"m": 70, "k": 18, "n": 17}),
        ("mk,nk->mn", {"m": 90, "k": 1300, "n": 333}),
        ("mk,kn->mn", {"m": 5, "k": 700, "n": 2001}),
        ("km,kn->mn", {"m": 9, "k": 20, "n": 300}),
        ("bmk,bnk->bmn", {"b": 3, "m": 20, "k": 64, "n": 20}),
        ("kbmj,jnbk->bmn", {"b": 2, "m": 5, "k": 3, "j": 6, "n": 70}),
        ("k,k->", {"k": 100}),
        ("m,n->mn", {"m": 5, "n": 21}),
        ("mk,kn->mn", {"m": 3, "k": 0, "n": 4}),
    ],
)
def test_dot_general(formula, sizes, operands, result):
    left, right = formula.split("->")[0].split(",")
    a, b = (whole(*(sizes[letter] for letter in side)) for side in (left, right))

    def pairs(letters):
        return " x ".join(str([s.index(x) for x in letters if x in left]) for s in (left, right))

    body = f"%r = stablehlo.dot_general %a, %b, batching_dims = {pairs('b')}, contracting_dims = {pairs('kj')} : $types"
    expected = np.asarray(np.einsum(formula, a, b, optimize=True)).astype(result)
    assert_computes(body, [a.astype(operands), b.astype(operands)], expected)


def convolution(numbers, window="", groups=1, batch_groups=1):
    return (
        f"%r = stablehlo.convolution(%a, %b) dim_numbers = {numbers}, window = {{{window}}} "
        f"{{feature_group_count = {groups}, batch_group_count = {batch_groups}}} : $types"
    )


def conv2d(x, kernel, **settings):
    return functional.conv2d(torch.tensor(x), torch.tensor(kernel), **settings).numpy()


@pytest.mark.parametrize("dtype", ["float32", "int32"])
@pytest.mark.parametrize("channels", [3, 20])
def test_convolution_with_every_window_attribute(channels, dtype):
    x, kernel = whole(2, channels, 9, 8), whole(5, channels, 3, 2)
    dilated = np.zeros((2, channels, 20, 9), np.float32)
    dilated[:, :, 1:18:2, :8] = x
    expected = conv2d(dilated[..., 1:], kernel[:, :, ::-1].copy(), stride=(3, 1), dilation=(2, 1))
    body = convolution(
        "[b, 1, 0, f]x[i, 0, 1, o]->[f, b, 0, 1]",
        "stride = [3, 1], pad = [[1, 2], [-1, 1]], lhs_dilate = [2, 1], rhs_dilate = [2, 1], "
        "reverse = [true, false]",
    )
    inputs = [x.transpose(0, 3, 2, 1).astype(dtype), kernel.transpose(1, 2, 3, 0).astype(dtype)]
    assert_computes(body, inputs, expected.transpose(1, 0, 2, 3).astype(dtype))


def test_convolution_with_batch_groups():
    x, kernel = whole(4, 3, 6, 6), whole(10, 3, 2, 2)
    expected = np.concatenate([conv2d(x[:2], kernel[:5]), conv2d(x[2:], kernel[5:])], 1)
    body = convolution("[b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1]", batch_groups=2)
    assert_computes(body, [x, kernel], expected)


def test_symbolic_sizes_are_read_off_the_arguments():
    rows = "tensor<?x3xf32, affine_map<()[s0] -> (s0, 3)>>"
    doubled = "tensor<?x3xf32, affine_map<()[s0] -> (s0 * 2, 3)>>"
    body = "%r = stablehlo.concatenate %a, %b, dim = 0 : $types"
    executable = tw.compile(program(body, [rows, rows], doubled))
    for length in (0, 1, 50, 7):
        x = whole(length, 3)
        np.testing.assert_array_equal(executable(x, -x)[0], np.concatenate([x, -x]))
    with pytest.raises(tw.Error, match=r"argument 1 must be float32\[s0, 3\], got float32\[3, 3\]"):
        executable(whole(2, 3), whole(3, 3))


def test_a_very_long_chain_compiles():
    steps = "".join(f"%{i + 1} = stablehlo.add %{i}, %a : tensor<4xi32>\n" for i in range(5000))
    body = f"%0 = stablehlo.negate %a : tensor<4xi32>\n{steps}%r = stablehlo.abs %5000 : $types"
    x = np.arange(4, dtype=np.int32)
    assert_computes(body, [x], x * 4999)


def test_an_output_is_not_reused_while_any_view_of_it_lives():
    x = whole(300, 300)
    executable = tw.compile(program("%r = stablehlo.negate %a : $types", [type_of(x)], type_of(x)))
    row = executable(x)[0][7]
    for _ in range(3):
        executable(x + 1)
    del executable
    np.testing.assert_array_equal(row, -x[7])


def test_freeze_takes_a_snapshot():
    x, weight = whole(3, 40), whole(40, 20)
    body = "%r = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : $types"
    text = program(body, [type_of(x), type_of(weight)], type_of(x @ weight))
    executable = tw.compile(text.replace(") ->", " {tilewright.frozen}) ->", 1))
    with pytest.raises(tw.Error, match="has not been given them"):
        executable(x)
    frozen, expected = executable.freeze(weight), x @ weight
    weight += 1
    np.testing.assert_array_equal(frozen(x)[0], expected)


@pytest.mark.parametrize("length", [17, 33])
@pytest.mark.parametrize(
    ("source", "result"), [("float32", "bfloat16"), ("int64", "int32"), ("int32", "int8")]
)
def test_a_last_lone_lane_stores_only_itself(source, result, length, each_isa):
    x = whole(200, length + 1).astype(source)
    body = f"""%0 = stablehlo.slice %a [0:200, 0:{length}] : ({type_of(x)}) -> {type_of(x[:, 1:])}
        %r = stablehlo.convert %0 : ({type_of(x[:, 1:])}) -> {type_of(x[:, 1:].astype(result))}"""
    executable = tw.compile(program(body, [type_of(x)], type_of(x[:, 1:].astype(result))))
    memory = np.full(200 * length + 8, 99, result)
    executable._core.run_into([], [x.ctypes.data], [memory.ctypes.data], 2, 0)
    assert memory.tolist() == [*x[:, :length].ravel().tolist(), *[99] * 8]
