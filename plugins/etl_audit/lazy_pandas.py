"""Keeps pandas out of a command until something asks for it.

DuckDB and Arrow import pandas on their own wherever it is installed, which would add 0.3 s to every load.
"""

import importlib
import sys
from contextlib import suppress
from typing import Any


class _Blocker:
    @staticmethod
    def find_spec(name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("Use etl_audit.lazy_pandas.import_pandas().", name=name)


_BLOCKER = _Blocker()


def block_pandas() -> None:
    sys.meta_path.insert(0, _BLOCKER)


def import_pandas() -> Any:
    """The module. Call this first, too, where DuckDB's ``df()`` or Arrow's ``to_pandas()`` is to be used."""
    with suppress(ValueError):
        sys.meta_path.remove(_BLOCKER)
    return importlib.import_module("pandas")
