"""Bad input gets an error that names the place, the rule and the value."""

import re
from pathlib import Path

import numpy as np
import pytest
import tilewright as tw
from checks import program
from hypothesis import given, settings
from hypothesis import strategies as st

ROOT = Path(__file__).parents[2]
MATRIX = "tensor<2x3xf32>"
NEGATE = program("%r = stablehlo.negate %a : $types", [MATRIX], MATRIX)


def nested_calls(levels):
    return "".join(
        f"func.func @{f'f{n}' if n else 'main'}() {{\n{f'call @f{n + 1}() : () -> ()' * 2 * (n < levels)}\nreturn }}\n"
        for n in range(levels + 1)
    )


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "must have a function named main"),
        ("func.func @main( {", "<text>:1:17: expected"),
        (
            NEGATE.replace("negate", "frobnicate"),
            "<text>:2:8: custom op 'stablehlo.frobnicate' is unknown",
        ),
        (
            program(
                "%r = stablehlo.dot_general %a, %a, contracting_dims = [1] x [0] : "
                f"({MATRIX}, {MATRIX}) -> {MATRIX}",
                [MATRIX],
                MATRIX,
            ),
            "<text>:2:8: dot_general: contracting sizes must match, got 3 and 2",
        ),
        (NEGATE.replace("2x3", "?x3"), "shapes must be static, got tensor<?x3xf32>"),
        (NEGATE.replace("f32", "complex<f32>"), "the element type complex<f32> is not supported"),
        (NEGATE.replace("2x3", "99999999999x99999999999"), "at most 2^48 elements"),
        (NEGATE.replace("2x3", "1x" * 40 + "1"), "the rank must be at most 32, got 41"),
        (
            "func.func @main(%a: f32) -> f32 { return %a : f32 }",
            "expected a ranked tensor, got f32",
        ),
        ("#a = " + "[" * 100_000, "<text>:1: brackets may nest at most 200 deep"),
        ("func.func @main() { call @main() : () -> ()\n return }", "@main is recursive"),
        (nested_calls(40), "ops once inlined"),
    ],
    ids=lambda value: value[-30:],
)
def test_bad_program(text, problem):
    with pytest.raises(tw.Error, match=re.escape(problem)):
        tw.compile(text)


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ([], "the program takes 1 argument, got 0"),
        ([np.ones((2, 3))], "argument 0 must be float32[2, 3], got float64[2, 3]"),
        ([np.ones(6, np.float32)], "argument 0 must be float32[2, 3], got float32[6]"),
        ([np.ones(6, np.complex64)], "argument 0 has the element type complex64"),
        (["text"], "argument 0 must be a NumPy or DLPack array on the CPU, got str"),
    ],
)
def test_bad_arguments(arguments, problem):
    with pytest.raises(tw.Error, match=re.escape(problem)):
        tw.compile(NEGATE)(*arguments)


def test_arrays_in_any_order_give_the_same_result():
    x = np.arange(6, dtype=np.float32).reshape(2, 3)
    for variant in (np.asfortranarray(x), x.astype(">f4"), x.repeat(2, 1)[:, ::2]):
        np.testing.assert_array_equal(tw.compile(NEGATE)(variant)[0], -x)


def test_files(tmp_path):
    path = tmp_path / "modèle un.mlir"
    with pytest.raises(tw.Error, match=r"un\.mlir: No such file"):
        tw.compile(path)
    with pytest.raises(tw.Error, match="for a file, pass Path"):
        tw.compile(str(path))
    path.write_text(NEGATE, encoding="utf-8-sig", newline="\r\n")
    assert tw.compile(path).op_counts() == {"ttnn.neg": 1}
    for content in (b"ML\xefR\x01", NEGATE.encode("utf-16"), b'"\xff\xfe.op"() : () -> ()'):
        path.write_bytes(content)
        with pytest.raises(tw.Error, match=r"un\.mlir"):
            tw.compile(path)


def test_more_memory_than_the_machine_has():
    huge = "tensor<1000000x100000000xf32>"
    executable = tw.compile(program(f"%r = stablehlo.iota dim = 0 : {huge}", [], huge))
    with pytest.raises(tw.Error, match="out of memory: 400000000000000 bytes are needed"):
        executable()


SAMPLES = [
    re.findall(r"[A-Za-z_.]+|\d+|\s+|.", re.sub(r"//.*", "", text))
    for path in sorted((ROOT / "tests/lit").rglob("*.mlir"))
    for text in path.read_text().split("// -----")
]
NUMBERS = ["0", "1", "2", "3", "-1", "7", "64", "2147483648", "9223372036854775807"]


def check_damaged(random):
    tokens = list(random.choice(SAMPLES))
    numbers = [index for index, token in enumerate(tokens) if token.isdigit()]
    for _ in range(random.randint(1, 3)):
        index, choice = random.randrange(len(tokens)), random.random()
        if choice < 0.5 and numbers:
            tokens[random.choice(numbers)] = random.choice(NUMBERS)
        elif choice < 0.8:  # Everywhere at once, so that types still agree.
            old = random.choice([tokens[index] for index in numbers] or [""])
            new = random.choice(NUMBERS)
            tokens = [new if token == old else token for token in tokens]
        else:
            tokens[index] = random.choice(["", random.choice(tokens)])
    try:
        executable = tw.compile("".join(tokens), target=random.choice(["host", "n150"]))
    except tw.Error as error:
        assert str(error)
    else:
        assert "func.func" in executable.ir("ttnn")


@given(st.randoms(use_true_random=True))
@settings(max_examples=1000, deadline=None, derandomize=True, database=None)
def test_damaged_text_compiles_or_is_refused(random):
    check_damaged(random)
