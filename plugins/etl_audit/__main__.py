"""The process of the ``etl-audit`` command, tuned for a short life."""

import gc
import os

from etl_audit.lazy_pandas import block_pandas


def run() -> None:
    # Imports make many objects and no garbage, and NumPy's thread pool would only slow the start.
    gc.set_threshold(200_000)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Else pydantic searches every installed package for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    block_pandas()
    from etl_audit.commands.cli import main

    try:
        main()
    finally:
        gc.freeze()  # spares the interpreter a last search for garbage


if __name__ == "__main__":
    run()
