"""Runs `etl-audit nightly` from an environment or image of its own. For Airflow 2, and managed Airflow.

Nothing is installed into Airflow. Copy this file to the DAGs folder, and edit the settings below or set their variables.
"""

import os
import shlex
from datetime import datetime, timedelta
from typing import Any

from airflow import DAG
from airflow.configuration import conf

SCHEDULE = "0 7 * * *"  # in Airflow's default time zone; give etl-audit.yml the same
CONFIG = os.environ.get("ETL_AUDIT_CONFIG", "/opt/etl-audit/etl-audit.yml")
PROGRAM = os.environ.get("ETL_AUDIT_PROGRAM", "/opt/etl-audit/venv/bin/etl-audit")
# With an image, the task runs in a Kubernetes pod, which must hold CONFIG.
IMAGE = os.environ.get("ETL_AUDIT_IMAGE")
# The variables that etl-audit.yml names, such as {"DW_PASSWORD": "{{ conn.dw.password }}"}.
VARIABLES: dict[str, str] = {}

arguments = ["--config", CONFIG, "nightly"]
is_local = conf.get("core", "executor").split(",")[0].endswith(("LocalExecutor", "SequentialExecutor"))
if IMAGE or not is_local or "AIRFLOW_IS_K8S_EXECUTOR_POD" in os.environ:
    arguments.append("--on-worker")
task: dict[str, Any] = {"task_id": "nightly", "retries": 3, "execution_timeout": timedelta(hours=6)}

with DAG(
    "etl_audit_command",
    schedule=SCHEDULE,
    start_date=datetime(2026, 1, 1),
    catchup=False,
    max_active_runs=1,
    tags=["etl-audit"],
    doc_md=__doc__,
):
    if IMAGE:
        from airflow.providers.cncf.kubernetes.operators.pod import KubernetesPodOperator

        KubernetesPodOperator(
            name="etl-audit", image=IMAGE, cmds=["etl-audit"], arguments=arguments, env_vars=VARIABLES, **task
        )
    else:
        try:
            from airflow.providers.standard.operators.bash import BashOperator
        except ImportError:
            from airflow.operators.bash import BashOperator  # type: ignore[no-redef]

        # Airflow's own packages must not shadow those of the other environment.
        command = shlex.join(["env", "-u", "PYTHONPATH", "-u", "PYTHONHOME", PROGRAM, *arguments])
        BashOperator(bash_command=command, env=VARIABLES, append_env=True, **task)
