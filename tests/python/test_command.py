"""The `tilewright` command."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest
from checks import program, type_of

ROOT = Path(__file__).parents[2]
MLP = ROOT / "examples/mlp.mlir"


def tilewright(*arguments, status=0):
    result = subprocess.run(
        [ROOT / "build/bin/tilewright", *arguments], capture_output=True, text=True
    )
    assert result.returncode == status, result.stderr
    return result.stderr if status else result.stdout


def test_compile_writes_text_that_runs(tmp_path):
    tilewright("compile", MLP, "--target", "n150", "--emit", "ttnn", "-o", tmp_path / "out.mlir")
    assert "memref<24x7x!ttcore.tile<32x32, f32>, #dram>" in (tmp_path / "out.mlir").read_text()
    assert "stablehlo.dot_general" in tilewright("compile", MLP, "--emit", "stablehlo")
    assert tilewright("run", tmp_path / "out.mlir", "--random") == "output 0: float32[16, 200]\n"


def test_run(tmp_path):
    random = np.random.default_rng(0)
    x, w, b = (random.normal(0, 0.2, s).astype(np.float32) for s in [(16, 768), (768, 200), 200])
    paths = [tmp_path / name for name in ("x.npy", "w.npy", "b.npy")]
    for path, array in zip(paths, [x.astype(">f4"), np.asfortranarray(w), b], strict=True):
        np.save(path, array)
    tilewright("run", MLP, "--input", *paths, "--output", tmp_path / "new", "--threads", "3")
    np.testing.assert_allclose(
        np.load(tmp_path / "new/output_0.npy"), np.tanh(x @ w + b), atol=1e-5
    )


@pytest.mark.parametrize("dtype", ["bool", "uint16", "int64", "float16", "bfloat16"])
@pytest.mark.parametrize("shape", [(), (0,), (2, 3)])
def test_npy_round_trip(dtype, shape, tmp_path):
    x = np.arange(np.prod(shape)).reshape(shape).astype(dtype)
    (tmp_path / "p.mlir").write_text(
        program("%r = stablehlo.reshape %a : $types", [type_of(x)], type_of(x))
    )
    np.save(tmp_path / "x.npy", x)
    tilewright("run", tmp_path / "p.mlir", "--input", tmp_path / "x.npy", "-o", tmp_path)
    np.testing.assert_array_equal(np.load(tmp_path / "output_0.npy").view(dtype), x, strict=True)


def test_bench():
    assert " ms median" in tilewright("bench", MLP, "--seconds", "0.01")


def test_bench_with_a_profile(tmp_path):
    text = tilewright("bench", MLP, "--seconds", "0.01", "--profile", "--trace", tmp_path / "t")
    assert "1x16x200x768" in text
    assert f"ttnn.tanh at {MLP}:" in text
    assert any(event["ph"] == "X" for event in json.loads((tmp_path / "t").read_text()))


def test_bad_input_exits_with_1(tmp_path):
    assert "takes 3 arguments, got 0" in tilewright("run", MLP, status=1)
    assert "absent.mlir: No such file" in tilewright("compile", "absent.mlir", status=1)
    assert "mlp.mlir: this is not a .npy file" in tilewright("run", MLP, "--input", MLP, status=1)
    assert "No such file" in tilewright("compile", MLP, "-o", tmp_path / "no/out.mlir", status=1)
    short = tmp_path / "short.npy"
    np.save(short, np.ones(100))
    short.write_bytes(short.read_bytes()[:-8])
    assert "takes 800 bytes, but the file ends after 792" in tilewright(
        "run", MLP, "--input", short, status=1
    )


@pytest.mark.parametrize(
    "arguments",
    [[], ["run"], ["compile", MLP, "--target", "n300"], ["run", MLP, "--random", "--input", "x"]],
)
def test_bad_usage_exits_with_2(arguments):
    assert "--help" in tilewright(*arguments, status=2)
