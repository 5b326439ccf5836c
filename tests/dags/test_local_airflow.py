"""``make airflow``."""

import socket
import sys

import pytest

import local_airflow


def test_a_port_that_is_taken_is_an_error(new_project, monkeypatch):
    config = new_project({"uk": {"kind": "sysssislog", "timezone": "UTC", "files": "*.log"}}).save()
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = str(other.getsockname()[1])
        monkeypatch.setattr(sys, "argv", ["local_airflow.py", "serve", str(config), "--port", port])
        with pytest.raises(SystemExit, match=f"Port {port} is taken"):
            local_airflow.main()
