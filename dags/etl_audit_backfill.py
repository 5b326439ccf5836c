"""Reads a range of dates again and merges them, then analyzes and reports. It deletes nothing."""

from airflow.sdk import DAG, Param

from etl_audit.airflow.reading import chosen_dates
from etl_audit.airflow.tasks import TASK_DEFAULTS, add_tasks, dag_config

config = dag_config()

with DAG(
    "etl_audit_backfill",
    schedule=None,
    params={
        "from": Param(
            type="string", format="date", description="The first load date, in each source's time zone"
        ),
        "to": Param(type="string", format="date", description="The last date, included"),
        "source": Param(
            None, type=["null", "string"], examples=config.source_names, description="Empty for all sources"
        ),
    },
    max_active_runs=1,
    default_args=TASK_DEFAULTS,
    tags=["etl-audit"],
    doc_md=__doc__,
):
    add_tasks(config, chosen_dates)
