import os
import subprocess
from pathlib import Path

import lit.formats

config = globals()["config"]
root = Path(__file__).parents[2]
llvm_tools = subprocess.check_output(["llvm-config-22", "--bindir"], text=True).strip()

config.name = "Tilewright"
config.suffixes = [".mlir"]
config.test_format = lit.formats.ShTest()
config.test_exec_root = str(root / "build/lit")
config.environment["PATH"] = os.pathsep.join([str(root / "build/bin"), llvm_tools, os.defpath])
