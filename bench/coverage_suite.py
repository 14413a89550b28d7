"""How much of PyTorch's op database compiles."""

import collections
import textwrap

import torch
from tables import table


def coverage_sections() -> dict[str, str]:
    import opinfo  # Importing the database changes some of PyTorch's settings.
    from opinfo import Status

    rows, statuses = [], {}
    for dtype in opinfo.DTYPES:
        outcomes = statuses[dtype] = opinfo.sweep(dtype)
        counts = collections.Counter(outcome.status for outcome in outcomes.values())
        share = f"{counts[Status.COMPILED]} ({counts[Status.COMPILED] / len(outcomes):.1%})"
        rows.append(
            [
                str(dtype).removeprefix("torch."),
                len(outcomes),
                share,
                *(counts[status] for status in [*Status][1:]),
            ]
        )

    def listed(status: Status) -> str:
        floats = statuses[torch.float32]
        names = sorted(name for name, outcome in floats.items() if outcome.status == status)
        return textwrap.fill(", ".join(f"`{name}`" for name in names), 100, break_on_hyphens=False)

    header = [
        "Type",
        "Entries",
        "Compiled whole",
        "With a fallback",
        "Not one graph",
        "Differs under `aot_eager` too",
        "Wrong",
    ]
    return {
        "coverage": table(header, rows),
        "fallbacks": listed(Status.FALLBACK),
        "untraced": listed(Status.UNTRACED),
    }
