"""Compiled programs."""

import os

from tilewright import _core
from tilewright.arrays import Array


class Executable:
    """A compiled program. Any number of threads may call it at once."""

    def __init__(self, core: _core.Executable) -> None:
        self._core = core

    def __call__(self, *arrays: object) -> tuple[Array, ...]:
        """Runs the program on NumPy or DLPack arrays."""
        return self._core.run(arrays)

    def freeze(self, *weights: object) -> "Executable":
        """The same program with a snapshot of `weights`, one for each frozen argument."""
        return Executable(self._core.freeze(weights))

    def ir(self, stage: str) -> str:
        """The program's text at a stage: "stablehlo" or "ttnn"."""
        return self._core.ir(stage)

    def op_counts(self) -> dict[str, int]:
        """How often each op occurs in the TTNN program. Host ops keep their StableHLO names."""
        return dict(self._core.op_counts())

    def __repr__(self) -> str:
        return f"<tilewright.Executable {self._core.input_types} -> {self._core.output_types}>"


def compile(program: str | os.PathLike[str], *, target: str = "host") -> Executable:
    """Compiles StableHLO. A `str` is the program's text, and an `os.PathLike` is its file."""
    if isinstance(program, os.PathLike):
        return Executable(_core.compile_file(program, target))
    if not isinstance(program, str):
        raise _core.Error(f"the program must be text or a path, got {type(program).__name__}")
    if program.endswith(".mlir") and "\n" not in program:
        raise _core.Error(f"a str is the program's text; for a file, pass Path({program!r})")
    return Executable(_core.compile_text(program, target))
