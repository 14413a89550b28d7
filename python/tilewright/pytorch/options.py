"""The options of `torch.compile(..., backend="tilewright")`."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from tilewright._core import Error


@dataclass(frozen=True)
class Options:
    freeze: bool = False
    strict: bool = False
    target: str = "host"

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> "Options":
        kinds = {option.name: type(option.default) for option in fields(cls)}
        for name, value in given.items():
            if name not in kinds:
                raise Error(f"the options are {', '.join(kinds)}, got {name!r}")
            if not isinstance(value, kinds[name]):
                raise Error(f"the option {name} must be a {kinds[name].__name__}, got {value!r}")
        return cls(**given)
