"""Parses or runs the DAGs, and writes what happened as JSON: drive.py OUT [DAG_ID CONF_JSON]."""

import json
import sys
from pathlib import Path

from airflow.dag_processing.dagbag import DagBag

out, *run = sys.argv[1:]
folder = Path(__file__).parents[2] / "dags"
bag = DagBag(folder)
assert "etl_audit_command" not in bag.dags, "It would load beside the nightly DAG."
bag.process_file(str(folder / "standalone/etl_audit_command.py"))
result = {
    "errors": list(bag.import_errors.values()),
    "dags": {
        dag.dag_id: {task.task_id: [asset.name for asset in task.outlets] for task in dag.tasks}
        for dag in bag.dags.values()
    },
}
if run:
    dag_run = bag.dags[run[0]].test(run_conf=json.loads(run[1]), logical_date=None)
    result["state"] = dag_run.state
    result["tasks"] = {task.task_id: [task.state, task.try_number] for task in dag_run.get_task_instances()}
Path(out).write_text(json.dumps(result))
