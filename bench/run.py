"""Times Tilewright beside its peers. A suite that runs whole rewrites its part of the docs."""

import argparse
import re
import sys
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar

import model_suite
import op_suite
import overhead_suite
import tilewright as tw
import usage_suite
import zoo_suite
from chart import write_chart
from contest import Process
from coverage_suite import coverage_sections
from models import HEADLINE, ZOO
from op_cases import read_cases
from tables import ROOT, TYPE_NAMES, write_section

Result = TypeVar("Result", model_suite.ModelResult, op_suite.OpResult, zoo_suite.ZooResult)
Sections = dict[str, str]

PACKAGES = {"PyTorch": "torch", "ONNX Runtime": "onnxruntime", "OpenVINO": "openvino"}


def machine() -> str:
    facts = dict(re.findall(r"^(.+?)\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    cpu = "{} (family {}, model {})".format(*map(facts.get, ("model name", "cpu family", "model")))
    peers = (f"{title} {version(name).partition('+')[0]}" for title, name in PACKAGES.items())
    return f"{tw.thread_count()} cores of an {cpu}; {', '.join(peers)}."


def collect(results: Iterable[Result]) -> list[Result]:
    collected = []
    for result in results:
        print(result, flush=True)
        if not result.is_right:
            sys.exit(f"wrong output: {result.entries}")
        collected.append(result)
    return collected


def run_models(arguments: argparse.Namespace, is_whole: bool) -> Sections:
    results = collect(model_suite.measure_models(arguments.models or HEADLINE, arguments.dtypes))
    sections = {
        "machine": machine(),
        "times": model_suite.times_table(results),
        "limits": model_suite.limits_table(results),
    }
    if is_whole:
        write_chart(results, ROOT / "docs/performance.svg")
        sections["headline"] = model_suite.headline_table(results)
    return sections


def run_ops(arguments: argparse.Namespace, _: bool) -> Sections:
    if not arguments.op_cases.is_dir():
        sys.exit(
            f"{arguments.op_cases}: no such folder; give --op-cases, or leave out the ops suite"
        )
    cases = [case for case in read_cases(arguments.op_cases) if arguments.match in str(case)]
    results = collect(op_suite.measure_ops(cases[:: arguments.every], arguments.dtypes))
    return {
        "products": op_suite.products_table(results),
        "elementwise": op_suite.elementwise_table(results),
        "losses": op_suite.losses_table(results),
    }


def run_overheads(arguments: argparse.Namespace, _: bool) -> Sections:
    return {
        "calls": overhead_suite.calls_table(),
        "compiles": overhead_suite.compiles_table(arguments.models or HEADLINE),
        "threads": overhead_suite.threads_table(arguments.models or HEADLINE),
    }


def run_zoo(arguments: argparse.Namespace, _: bool) -> Sections:
    return {"zoo": zoo_suite.zoo_table(collect(zoo_suite.measure_zoo(arguments.models or [*ZOO])))}


def run_usage(arguments: argparse.Namespace, _: bool) -> Sections:
    return {
        "new-sizes": usage_suite.new_sizes_table(),
        "mapped": usage_suite.mapped_table(),
        "gradients": usage_suite.gradients_table(arguments.models or HEADLINE),
    }


def run_generation(*_: object) -> Sections:
    return {"generation": usage_suite.generation_table()}


def run_coverage(*_: object) -> Sections:
    with Process() as process:
        return process.run(coverage_sections)


SUITES: dict[str, Callable[[argparse.Namespace, bool], Sections]] = {
    "models": run_models,
    "zoo": run_zoo,
    "generation": run_generation,
    "usage": run_usage,
    "coverage": run_coverage,
    "overheads": run_overheads,
    "ops": run_ops,
}


def main() -> None:
    parser = argparse.ArgumentParser("./dev bench", description=__doc__)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=[*SUITES])
    parser.add_argument(
        "--models", nargs="+", choices=ZOO, metavar="MODEL", help="any of: %(choices)s"
    )
    parser.add_argument("--dtypes", nargs="+", choices=TYPE_NAMES, default=[*TYPE_NAMES])
    parser.add_argument(
        "--op-cases", type=Path, default=ROOT.parent / "shared/op-cases", metavar="FOLDER"
    )
    parser.add_argument(
        "--match", default="", metavar="TEXT", help="only the ops with TEXT in their names"
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="only every Nth op")
    arguments = parser.parse_args()
    filters = ("models", "dtypes", "match", "every")
    is_whole = all(getattr(arguments, name) == parser.get_default(name) for name in filters)
    for suite in arguments.suites:
        for name, text in SUITES[suite](arguments, is_whole).items():
            print(f"\n{text}", flush=True)
            if is_whole:
                write_section(name, text)


if __name__ == "__main__":
    main()
