"""Arrays in the form that the C++ library takes."""

import sys
from typing import Any

import ml_dtypes  # noqa: F401 (it teaches NumPy the name "bfloat16")
import numpy as np
from numpy.typing import NDArray

from tilewright._core import Error

Array = NDArray[Any]

_NAMES = {
    np.dtype(name): name
    for name in (
        *("bool", "float16", "bfloat16", "float32", "float64"),
        *(f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)),
    )
}
_BITS = {width: np.dtype(f"u{width}") for width in (1, 2, 4, 8)}


def is_supported(dtype_name: str) -> bool:
    return dtype_name in _NAMES.values()


def as_numpy(value: Any) -> Array:
    torch = sys.modules.get("torch")
    if torch and isinstance(value, torch.Tensor):
        if value.dtype == torch.bfloat16:  # NumPy takes it through neither DLPack nor `numpy()`.
            return as_numpy(value.detach().view(torch.int16)).view("bfloat16")
        value = value.numpy(force=True)
    if hasattr(value, "__array__"):
        return np.asarray(value)
    return np.from_dlpack(value)


def named_bits(value: object, label: str) -> tuple[Array, str]:
    """`value` as dense unsigned integers, and the name of its element type."""
    try:
        array = value if type(value) is np.ndarray else as_numpy(value)
    except (AttributeError, BufferError, RuntimeError, TypeError) as error:
        raise Error(
            f"{label} must be a NumPy or DLPack array on the CPU, got {type(value).__name__}"
        ) from error
    if not array.dtype.isnative:
        array = array.astype(array.dtype.newbyteorder("="))
    name = _NAMES.get(array.dtype)
    if name is None:
        raise Error(f"{label} has the element type {array.dtype}, which is not supported")
    if not array.flags.c_contiguous:
        array = array.copy()
    return array.view(_BITS[array.itemsize]), name
