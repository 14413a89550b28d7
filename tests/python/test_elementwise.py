"""Every row of the elementwise table, on every type that it takes, against NumPy."""

import math
import re
from pathlib import Path

import ml_dtypes
import mpmath
import numpy as np
import pytest
import tilewright as tw
from checks import MLIR_TYPES, assert_computes, program, run, type_of

TABLE = (Path(__file__).parents[2] / "src/dialect/elementwise.def").read_text()
ROWS = re.findall(r'^ELEMENTWISE\((\w+), +"(.*?)", +"(.*?)", +".*?", +(\d), +(\w+),', TABLE, re.M)

FLOATS = ["float16", "bfloat16", "float32", "float64"]
INTEGERS = [name for name in MLIR_TYPES if "int" in name]
TYPES = {
    "Any": [*FLOATS, *INTEGERS, "bool"],
    "Number": FLOATS + INTEGERS,
    "Float": FLOATS,
    "Integer": INTEGERS,
    "Bits": [*INTEGERS, "bool"],
}


def on_integers(function):
    """Applies `function(a, b, bits)` to Python's own integers, and wraps the result."""

    def apply(a, b):
        bits = 8 * a.itemsize
        values = [function(int(x), int(y), bits) % 2**bits for x, y in zip(a, b, strict=True)]
        return np.array(values, np.uint64).astype(a.dtype)

    return apply


def by_kind(floats, integers):
    return lambda a, b: floats(a, b) if a.dtype.kind == "f" else on_integers(integers)(a, b)


def quotient(a, b, _=None):
    return -1 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def signed(value, bits):
    return (value + 2 ** (bits - 1)) % 2**bits - 2 ** (bits - 1)


@mpmath.workdps(40)
def log_gamma(a):
    if not np.isfinite(a) or (a <= 0 and a == np.floor(a)):
        return abs(a) + math.inf
    return float(mpmath.loggamma(a).real)


REFERENCES = {
    "Add": np.add,
    "Subtract": np.subtract,
    "Multiply": np.multiply,
    "Divide": by_kind(np.divide, quotient),
    "Remainder": by_kind(np.fmod, lambda a, b, _: a - quotient(a, b) * b),
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Power": by_kind(
        np.power, lambda a, b, bits: 0 if b < 0 and abs(a) != 1 else pow(a, abs(b), 2**bits)
    ),
    "Atan2": np.arctan2,
    "Negate": np.negative,
    "Abs": np.abs,
    "Sign": np.sign,
    "Floor": np.floor,
    "Ceil": np.ceil,
    "RoundEven": np.rint,
    "RoundAway": lambda a: np.copysign(np.floor(np.abs(a) + 0.5), a),
    "Sqrt": np.sqrt,
    "Rsqrt": lambda a: 1 / np.sqrt(a),
    "Cbrt": np.cbrt,
    "Exp": np.exp,
    "Expm1": np.expm1,
    "Log": np.log,
    "Log1p": np.log1p,
    "Logistic": lambda a: np.where(a < 0, np.exp(a) / (1 + np.exp(a)), 1 / (1 + np.exp(-a))),
    "Tanh": np.tanh,
    "Erf": np.vectorize(math.erf),
    "Sine": np.sin,
    "Cosine": np.cos,
    "Tan": np.tan,
    "Acos": np.arccos,
    "Acosh": np.arccosh,
    "Asin": np.arcsin,
    "Asinh": np.arcsinh,
    "Atan": np.arctan,
    "Atanh": np.arctanh,
    "Cosh": np.cosh,
    "Sinh": np.sinh,
    "Erfc": np.vectorize(math.erfc),
    "Lgamma": np.vectorize(log_gamma),
    "IsFinite": np.isfinite,
    "And": np.bitwise_and,
    "Or": np.bitwise_or,
    "Xor": np.bitwise_xor,
    "Not": np.invert,
    "ShiftLeft": on_integers(lambda a, b, bits: a << min(b % 2**bits, bits)),
    "ShiftRight": on_integers(lambda a, b, bits: a % 2**bits >> min(b % 2**bits, bits)),
    "ShiftSigned": on_integers(lambda a, b, bits: signed(a, bits) >> min(b % 2**bits, bits)),
    "Equal": np.equal,
    "NotEqual": np.not_equal,
    "Less": np.less,
    "LessEqual": np.less_equal,
    "Greater": np.greater,
    "GreaterEqual": np.greater_equal,
}
# Their operands or results have types of their own, so they have tests of their own.
MIXED = {"Select", "Convert", "Bitcast"}
EXACT = {"Add", "Subtract", "Multiply", "Divide", "Remainder", "Sqrt", "Floor", "Ceil", "RoundEven"}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def edge_values(dtype):
    if dtype == "bool":
        return np.array([False, True, True])
    if dtype in FLOATS:
        values = [0, 1e-40, 1e-3, 0.5, 1, 1.5, 2.5, 3.25, 20, 100, 6e4, np.inf]
        return np.array([*values, *np.negative(np.array(values)), np.nan]).astype(dtype)
    limits = np.iinfo(dtype)
    values = [0, 1, 2, 3, 7, 8, 31, 64, 100, limits.max, limits.max - 1]
    return np.array(values + [-1, -2, -7, limits.min] * (limits.min < 0), dtype)


def op_text(name, operands):
    name, _, direction = name.partition(" ")
    attribute = f"{{comparison_direction = #stablehlo<comparison_direction {direction}>}}"
    arguments = ", ".join(["%a", "%b"][:operands])
    return f'%r = "{name}"({arguments}) {attribute if direction else ""} : $types'


def ulps(actual, exact):
    """The error in units of the last place of `actual`'s type."""
    limits = ml_dtypes.finfo(actual.dtype)
    exponent = np.maximum(np.frexp(exact)[1] - 1, limits.minexp)
    error = np.abs(actual.astype(np.float64) - exact) / np.exp2(exponent - limits.nmant)
    rounded = exact.astype(actual.dtype)
    same = (actual == rounded) | (np.isnan(actual) & np.isnan(rounded))
    return np.where(
        np.isfinite(rounded), np.nan_to_num(error, nan=np.inf), np.where(same, 0, np.inf)
    )


def test_every_row_has_a_reference():
    assert {row[0] for row in ROWS} == set(REFERENCES) | MIXED


@pytest.mark.parametrize("row", [row for row in ROWS if row[0] not in MIXED], ids=lambda r: r[0])
def test_row(row, each_isa):
    name, stablehlo, ttnn, operands, types = row
    body = op_text(stablehlo, int(operands))
    for dtype in TYPES[types]:
        inputs = [grid.ravel() for grid in np.meshgrid(*[edge_values(dtype)] * int(operands))]
        exact = REFERENCES[name](*(x.astype(np.float64) if dtype in FLOATS else x for x in inputs))
        expected = exact if exact.dtype == bool else exact.astype(dtype)
        executable = tw.compile(program(body, [*map(type_of, inputs)], type_of(expected)))
        (actual,) = executable(*inputs)
        if exact.dtype.kind == "f":
            assert ulps(actual, exact).max() <= (0.5 if name in EXACT else 3), dtype
            zeros = (exact == 0) & (name not in ("Maximum", "Minimum", "Sign"))
            assert (np.signbit(actual[zeros]) == np.signbit(exact[zeros])).all(), dtype
        else:
            np.testing.assert_array_equal(actual, expected, strict=True)
        if dtype != "bool":
            assert list(executable.op_counts()) == [ttnn or stablehlo]


@pytest.mark.parametrize(
    ("name", "bound"), [("Exp", 1.1), ("Log", 1.5), ("Logistic", 3), ("Tanh", 1.5), ("Erf", 1.5)]
)
def test_polynomials_over_the_whole_range(name, bound):
    x = np.arange(0, 2**32, 1021, dtype=np.uint32).view(np.float32)
    stablehlo = next(row[1] for row in ROWS if row[0] == name)
    worst = ulps(run(op_text(stablehlo, 1), [x], x), REFERENCES[name](x.astype(np.float64))).max()
    print(f"{name}: {worst:.2f} ULP")
    assert worst <= bound


def test_maximum_and_minimum_order_zeros(each_isa):
    a, b = np.float32([0.0, -0.0]), np.float32([-0.0, 0.0])
    assert not np.signbit(run("%r = stablehlo.maximum %a, %b : $types", [a, b], a)).any()
    assert np.signbit(run("%r = stablehlo.minimum %a, %b : $types", [a, b], a)).all()


@pytest.mark.parametrize("source", MLIR_TYPES)
def test_convert(source, each_isa):
    x = edge_values(source)
    for target in MLIR_TYPES:
        if source in FLOATS and target in INTEGERS:  # They saturate, and NaN gives 0.
            limits, finite = np.iinfo(target), np.nan_to_num(x.astype(np.float64))
            expected = np.array([min(max(int(v), limits.min), limits.max) for v in finite], target)
        else:
            expected = (x.astype(np.float64) if source in FLOATS else x).astype(target)
        actual = run("%r = stablehlo.convert %a : $types", [x], expected)
        wide = np.float64 if target in FLOATS else target
        np.testing.assert_array_equal(actual.astype(wide), expected.astype(wide), err_msg=target)


def test_rounding_to_bf16_is_to_nearest_even():
    x = np.arange(0, 2**32, 2**14, dtype=np.uint32).view(np.float32)
    expected = x.astype("bfloat16")
    actual = run("%r = stablehlo.convert %a : $types", [x], expected)
    np.testing.assert_array_equal(actual.astype(np.float32), expected.astype(np.float32))


def test_each_op_rounds_as_written():
    a, b = np.array([256], "bfloat16"), np.array([1], "bfloat16")
    body = "%s = stablehlo.add %a, %b : $types\n%r = stablehlo.subtract %s, %a : $types"
    assert run(body, [a, b], a) == 0


def test_bitcast():
    x = edge_values("float32")
    assert_computes("%r = stablehlo.bitcast_convert %a : $types", [x], x.view(np.int32))


def test_select_and_clamp_take_scalars():
    x, low, high = np.arange(20), np.array(3), np.array(9)
    assert_computes("%r = stablehlo.clamp %a, %b, %c : $types", [low, x, high], x.clip(3, 9))
    for which in (np.array(False), x % 3 == 0):
        body = "%r = stablehlo.select %a, %b, %c : $types"
        assert_computes(body, [which, x, -x], np.where(which, x, -x))
