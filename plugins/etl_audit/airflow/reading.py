"""What a DAG run reads from one source."""

from datetime import UTC, date, datetime, timedelta
from typing import TYPE_CHECKING

from etl_audit.config import Config
from etl_audit.sources.base import Source
from etl_audit.sources.tables import Tables

if TYPE_CHECKING:
    from airflow.sdk import Context

    from etl_audit.extract.attempts import Attempt


def new_rows_or_interval(config: Config, name: str, context: "Context") -> "list[Attempt]":
    """A backfill run reads its own interval again. Any other run takes what is new, whatever its dates."""
    from etl_audit import loading

    if context["dag_run"].run_type != "backfill" or name in config.faults:
        return loading.load(config, [name])
    start, end = context["data_interval_start"], context["data_interval_end"]
    assert start and end
    source = config.databases.get(name) or config.sources[name]
    return loading.backfill(config, *local_dates(source, start, end), [name])


def local_dates(source: Source | Tables, start: datetime, end: datetime) -> tuple[date, date]:
    """The first and last of the source's load dates that an interval touches. Its end is not part of it."""

    def day(moment: datetime) -> date:
        utc = datetime.fromtimestamp(moment.timestamp(), UTC).replace(tzinfo=None)
        return source.load_date_at(utc)

    return day(start), day(max(start, end - timedelta(seconds=1)))


def chosen_dates(config: Config, name: str, context: "Context") -> "list[Attempt]":
    """Read the dates in the params again, unless they name another source."""
    from airflow.sdk.exceptions import AirflowSkipException

    from etl_audit import loading

    params = context["params"]
    if name not in config.select_names([params["source"]] if params["source"] else []):
        raise AirflowSkipException(f"Only {params['source']} was asked for.")
    first, last = (date.fromisoformat(params[edge]) for edge in ("from", "to"))
    return loading.backfill(config, first, last, [name])
