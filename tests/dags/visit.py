"""Asks Airflow's own API application for the page, as several users, and writes the replies as JSON.

visit.py OUT [browse]. With `browse` it then uses the page in a browser.
"""

import json
import sys
from pathlib import Path

from airflow.api_fastapi.app import create_app, get_auth_manager
from airflow.api_fastapi.auth.managers.simple.user import SimpleAuthManagerUser
from airflow.configuration import conf
from fastapi.testclient import TestClient

ROLES = {"no right": "Public", "viewer": "Viewer"}
PASSWORD = "only-for-this-test"
URL = conf.get("api", "base_url").rstrip("/") + "/"
HAS_FAB = "Fab" in conf.get("core", "auth_manager")


def add_fab_users():
    from airflow.providers.fab.auth_manager.cli_commands.utils import get_application_builder

    with get_application_builder() as builder:
        builder.sm.sync_roles()
        for name, role in ROLES.items():
            builder.sm.add_user(name, name, name, f"{role}@example.com", builder.sm.find_role(role), PASSWORD)


def token(name):
    if HAS_FAB:
        return client.post("/auth/token", json={"username": name, "password": PASSWORD}).json()[
            "access_token"
        ]
    return get_auth_manager().generate_jwt(
        SimpleAuthManagerUser(username=name, role=name if name == "viewer" else None)
    )


def get(path, name=None):
    reply = client.get(
        f"{URL}etl-audit/{path}", headers={"Authorization": f"Bearer {token(name)}"} if name else {}
    )
    return [reply.status_code, 'id="table-batches"' in reply.text, reply.headers.get("cache-control")]


if HAS_FAB:
    add_fab_users()
with TestClient(create_app("core")) as client:
    replies = {path: get(path) for path in ("", "docs", "openapi.json")}
    replies |= {name: get("", name) for name in ROLES}
    if "browse" in sys.argv:
        from browse import browse

        replies |= browse(client.app, URL, token("viewer"))
Path(sys.argv[1]).write_text(json.dumps(replies))
