"""Finds the parameter that says what a generic package works on, whatever it is called."""

from etl_audit.db.workspace import Workspace
from etl_audit.sources.base import Source


def item_parameters(source: Source, workspace: Workspace) -> list[str]:
    """Parameters whose values differ among one night's runs, unlike a batch id, and recur, unlike a run id."""
    found = []
    for package, _, executions in workspace.run("setup/repeated", most=5).fetchall():
        nights = [each for (each,) in workspace.run("setup/repeated_dates", package=package).fetchall()]
        if executions and len(nights) > 1:
            in_one = source.item_values(nights[0])
            in_all = source.item_values([execution for night in nights for execution in night])
            fitting = [
                name
                for name, count in in_one.items()
                if 2 * count > len(nights[0]) and in_all[name] < 1.5 * count
            ]
            # A name reads better than the number that goes with it.
            found += sorted(fitting, key=lambda name: name.lower().endswith(("id", "key", "no", "number")))[
                :1
            ]
    return list(dict.fromkeys(found))
