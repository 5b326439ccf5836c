"""The tasks that both DAGs are made of. Airflow parses this often, so each task imports its own work."""

import logging
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from airflow.configuration import conf
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.sdk import Asset, Context, TriggerRule, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException

from etl_audit import nightly
from etl_audit.config import Config, load_config
from etl_audit.errors import AuditError, ConfigError, TransientError
from etl_audit.redact import redact
from etl_audit.warehouse.tables.star import RUN_FACTS

if TYPE_CHECKING:
    from etl_audit.extract.attempts import Attempt

# The wait between tries is Airflow's own default_task_retry_delay. A load that times out keeps its chunks.
TASK_DEFAULTS = {"owner": "etl-audit", "retries": 3, "execution_timeout": timedelta(hours=6)}

ReadSource = Callable[[Config, str, Context], "list[Attempt]"]

task_log = logging.getLogger("airflow.task")


def dag_config() -> Config:
    """The configuration. No connection is opened and no secret looked up until a task runs."""
    try:
        config = load_config(needs_a_source=False)
    except ConfigError as error:
        raise ConfigError(
            f"{error} For Airflow, set ETL_AUDIT_CONFIG to its full path wherever DAGs are parsed or run."
        ) from None
    if _has_remote_workers():
        config.refuse_a_warehouse_per_worker(config.warehouse.url or "")
    return config


def _has_remote_workers() -> bool:
    # The first executor is the default. A pod of KubernetesExecutor is told that it has the local one.
    default = re.split("[,;]", conf.get("core", "executor"))[0].strip()
    return not default.endswith("LocalExecutor") or "AIRFLOW_IS_K8S_EXECUTOR_POD" in os.environ


def add_tasks(config: Config, read: ReadSource) -> None:
    """Give the current DAG a task that reads each source, then analyze and report."""

    @task(outlets=[Asset(f"{config.schemas.aud}.{table.name}") for table in RUN_FACTS])
    def load(name: str) -> None:
        with _as_task(config):
            with nightly.noting_new_runs(config, [name]) as new_runs:
                (attempt,) = read(config, name, get_current_context())
            # A load that failed keeps what it had read by then.
            if attempt.rows_added or not attempt.error:
                task_log.info("%s: %s new rows", name, f"{attempt.rows_added:,}")
                task_log.info("%s", new_runs[name])
            if attempt.error:
                raise attempt.error

    @task(trigger_rule=TriggerRule.ALL_DONE, outlets=[Asset(f"{config.schemas.aud}.Findings")])
    def analyze() -> None:
        from etl_audit.analyze.life_cycle.listing import changed_lines

        with _as_task(config):
            nightly.analyze(config, lambda outcome: task_log.info("%s", "\n".join(changed_lines(outcome))))

    @task(trigger_rule=TriggerRule.ALL_DONE)
    def report() -> None:
        with _as_task(config):
            task_log.info("Report: %s", nightly.report(config))

    # Sorted, so that names which give one task id keep their numbers while one of them has a fault.
    names = sorted(config.source_names)
    loads = [load.override(task_id=_task_id(name))(name) for name in names]
    analyzed: Any = analyze()
    reported: Any = report()
    loads >> analyzed >> reported
    # A run takes its state from its last tasks, and report succeeds also where a source did not.
    [*loads, analyzed, reported] >> EmptyOperator(task_id="outcome", trigger_rule=TriggerRule.NONE_FAILED)


def _task_id(source: str) -> str:
    return "load_" + re.sub(r"[^\w-]", "_", source)


class _ToTaskLog(logging.Handler):
    """Airflow masks only the passwords that it handed out, and not one in a URL of ours."""

    def emit(self, record: logging.LogRecord) -> None:
        task_log.log(record.levelno, "%s", redact(record.getMessage()))


@contextmanager
def _as_task(config: Config) -> Iterator[None]:
    """Retry only what can heal. An error's cause is dropped, because a driver's own text is not redacted."""
    logger = logging.getLogger("etl_audit")
    logger.handlers, logger.propagate = [_ToTaskLog()], False
    logger.setLevel(logging.INFO)
    try:
        if _has_remote_workers():
            # A connection or a variable gives its address only now.
            config.refuse_a_warehouse_per_worker(config.warehouse.resolve().drivername)
        yield
    except AuditError as error:
        task_log.error("%s", error)  # Airflow shows an exception's text only inside its traceback
        if isinstance(error, TransientError):
            raise error from None
        raise AirflowFailException(str(error)) from None
