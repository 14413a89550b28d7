"""`tw.profile`, and the names of generated code in `perf`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import tilewright as tw
import torch
from checks import compiled
from torch import nn


@torch.no_grad()
def test_profile(tmp_path):
    model = compiled(nn.Sequential(nn.Linear(64, 96), nn.GELU(), nn.LayerNorm(96)), freeze=True)
    x = torch.randn(50, 64)
    model(x)
    with tw.profile() as profile:
        for _ in range(3):
            model(x)
    model(x)

    product, norm = profile.kernels
    assert (product.shape, product.flops, product.runs) == ("1x50x96x64", 2 * 50 * 96 * 64, 3)
    assert [source.split()[0] for source in product.sources] == [
        "aten.addmm.default",
        "aten.gelu.default",
    ]
    assert norm.name == "layer_norm"
    limit = max(product.flops / profile.limits.float32, product.bytes / profile.limits.bandwidth)
    assert product.share_of_limit == pytest.approx(limit / product.seconds)
    assert "addmm+gelu 1x50x96x64" in str(profile)

    profile.write_trace(tmp_path / "trace.json")
    spans = [e for e in json.loads((tmp_path / "trace.json").read_text()) if e["ph"] == "X"]
    assert {span["name"] for span in spans} == {"addmm+gelu", "layer_norm"}
    assert all(span["dur"] > 0 for span in spans)


def test_misuse():
    with tw.profile() as profile:
        with pytest.raises(tw.Error, match="only after its block"):
            str(profile)
        with pytest.raises(tw.Error, match="already being profiled"), tw.profile():
            pass
    assert "No Tilewright program ran" in str(profile)


@pytest.mark.parametrize("wanted", [False, True])
def test_perf_map(wanted):
    mlp = Path(__file__).parents[2] / "examples/mlp.mlir"
    script = "import pathlib, sys, tilewright; tilewright.compile(pathlib.Path(sys.argv[1]))"
    environment = os.environ | ({"TILEWRIGHT_PERF_MAP": "1"} if wanted else {})
    with subprocess.Popen([sys.executable, "-c", script, mlp], env=environment) as process:
        assert process.wait() == 0
    path = Path(f"/tmp/perf-{process.pid}.map")
    assert path.exists() == wanted
    if wanted:
        text = path.read_text()
        path.unlink()
        assert " tilewright::tile_float32" in text
        assert "tanh" in text
