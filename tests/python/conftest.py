import pytest
import torch

pytest.register_assert_rewrite("checks")


@pytest.fixture(autouse=True)
def fresh_state():
    torch.manual_seed(0)
    torch.compiler.reset()


@pytest.fixture(params=["avx512", "avx2", "simd128"])
def each_isa(request, monkeypatch):
    """Caps the instruction set. A CPU that lacks one runs the best that it has."""
    monkeypatch.setenv("TILEWRIGHT_ISA", request.param)


@pytest.fixture
def inference():
    with torch.no_grad():
        yield
