import json
import subprocess
import sys
from pathlib import Path

import pytest

from local_airflow import LocalAirflow

# What most sites log in with.
FAB = "airflow.providers.fab.auth_manager.fab_auth_manager.FabAuthManager"


@pytest.fixture(scope="session")
def airflow(tmp_path_factory):
    """A home with its database. Airflow runs in processes of its own, as it takes over logging."""
    home = tmp_path_factory.mktemp("airflow")
    airflow = LocalAirflow(
        home, home / "etl-audit.yml", CORE__DEFAULT_TASK_RETRY_DELAY=0, CORE__AUTH_MANAGER=FAB
    )
    airflow.run("db", "migrate")
    return airflow


@pytest.fixture
def in_airflow(airflow, tmp_path):
    """Runs a script of this folder in that Airflow. Returns the JSON that it wrote, and its output as ``log``."""

    def run(script, config, *arguments, **variables):
        out = tmp_path / "result.json"
        done = subprocess.run(
            [sys.executable, Path(__file__).with_name(script), out, *arguments],
            env={**airflow.environment, "ETL_AUDIT_CONFIG": str(config), **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert done.returncode == 0, done.stdout
        return {**json.loads(out.read_text()), "log": done.stdout}

    return run
