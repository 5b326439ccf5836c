"""Airflow on this machine only. `run` runs the nightly DAG once; `serve` starts the UI and scheduler."""

import argparse
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psutil

from etl_audit.config import config_path, load_config
from etl_audit.errors import AuditError

REPOSITORY = Path(__file__).resolve().parents[1]
PATIENCE_SEC = 600


class LocalAirflow:
    """Settings are named like CORE__EXECUTOR. Each command's output goes to a file in the home folder."""

    def __init__(self, home: Path, config: Path, port: int = 8080, **settings: object) -> None:
        self.home, self.url = home, f"http://127.0.0.1:{port}"
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        settings = {
            "API__HOST": "127.0.0.1",
            "API__PORT": port,
            "API__BASE_URL": self.url,
            "CORE__DAGS_FOLDER": REPOSITORY / "dags",
            "CORE__PLUGINS_FOLDER": REPOSITORY / "plugins",
            "CORE__DAGS_ARE_PAUSED_AT_CREATION": False,
            "CORE__LOAD_EXAMPLES": False,
            "CORE__PARALLELISM": 3,
            **settings,
        }
        self.environment = {
            # The settings of another Airflow on this machine would lead to its database.
            **{name: value for name, value in os.environ.items() if not name.startswith("AIRFLOW__")},
            **{f"AIRFLOW__{name}": str(value) for name, value in settings.items()},
            "AIRFLOW_HOME": str(home),
            "ETL_AUDIT_CONFIG": str(config),
            "PATH": os.pathsep.join((str(Path(sys.executable).parent), os.environ["PATH"])),
        }
        self._services: dict[str, psutil.Popen] = {}

    def _start(self, name: str, command: tuple[str, ...]) -> psutil.Popen:
        with (self.home / f"{name}.log").open("w") as log:
            return psutil.Popen(command, env=self.environment, stdout=log, stderr=subprocess.STDOUT)

    def run(self, *arguments: str) -> None:
        name = "-".join(arguments[:2])
        if self._start(name, ("airflow", *arguments)).wait():
            raise SystemExit(f"airflow {' '.join(arguments[:2])} failed. See {self.home / name}.log")

    @contextmanager
    def service(self, name: str, *command: str) -> Iterator[psutil.Popen]:
        process = self._services[name] = self._start(name, command)
        try:
            yield process
        finally:
            if name in self._services:
                self.kill(name, grace_sec=15)

    def kill(self, name: str, grace_sec: float = 0) -> None:
        """End a service and all that it started. With no grace, that is how a machine dies."""
        process = self._services.pop(name)
        if process.poll() is not None:
            return
        family = [process, *process.children(recursive=True)]
        if grace_sec:
            process.terminate()
            psutil.wait_procs([process], grace_sec)
        for member in family:
            try:
                member.kill()
            except psutil.NoSuchProcess:
                continue

    def wait_for(self, what: str, found: Callable[[], object], patience_sec: float = PATIENCE_SEC) -> object:
        give_up = time.monotonic() + patience_sec
        while not (result := found()):
            for name, process in self._services.items():
                if process.poll() is not None:
                    raise SystemExit(f"{name} has stopped. See {self.home / name}.log")
            if time.monotonic() > give_up:
                raise SystemExit(f"Gave up waiting for {what}. See the logs in {self.home}")
            time.sleep(1)
        return result

    def _answers(self) -> bool:
        try:
            return httpx.get(f"{self.url}/api/v2/monitor/health", trust_env=False).is_success
        except httpx.TransportError:
            return False

    @contextmanager
    def serving(self) -> Iterator[None]:
        """`airflow standalone` opens log servers on every address, so the parts start one by one."""
        with ExitStack() as stack:
            stack.enter_context(self.service("api-server", "airflow", "api-server"))
            stack.enter_context(self.service("dag-processor", "airflow", "dag-processor"))
            self.wait_for("the web server", self._answers)
            stack.enter_context(self.service("scheduler", "airflow", "scheduler", "--skip-serve-logs"))
            yield


def require_free_port(port: int) -> None:
    """Another Airflow on that port would answer in place of ours."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except (OSError, OverflowError):
        raise SystemExit(
            f"Port {port} is taken, or not allowed. Choose another: make airflow PORT=NUMBER"
        ) from None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("run", "serve"))
    parser.add_argument("config", type=Path)
    parser.add_argument("--port", type=int, default=8080)
    options = parser.parse_args()
    path, home = config_path(options.config), REPOSITORY / ".airflow"
    try:
        config = load_config(path, needs_a_source=False)
    except AuditError as error:
        raise SystemExit(str(error)) from None

    if options.action == "serve":
        require_free_port(options.port)
    airflow = LocalAirflow(home, path, options.port, CORE__DEFAULT_TASK_RETRY_DELAY=10)
    print(f"Preparing Airflow in {home}", flush=True)
    airflow.run("db", "migrate")
    if options.action == "run":
        print("Running the DAG etl_audit_nightly", flush=True)
        airflow.run("dags", "test", "etl_audit_nightly")
        print(f"Report: {config.report}")
        return
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with airflow.serving():
            print(f"Airflow is at {airflow.url}, with {path}. Ctrl+C stops it.")
            print(
                f"The password of admin is in {home}/simple_auth_manager_passwords.json.generated", flush=True
            )
            airflow.wait_for("Ctrl+C", lambda: False, float("inf"))
    except KeyboardInterrupt:
        print("Stopped.")


if __name__ == "__main__":
    main()
