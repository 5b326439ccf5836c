"""Serves Airflow's UI on the loopback address, and uses the report in it with a browser. Part of visit.py."""

import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from urllib.parse import urlsplit

import uvicorn

sys.path.append(str(Path(__file__).parents[1]))  # this runs outside pytest
from support.browser import READY, open_reader


def browse(app, url, token):
    server = uvicorn.Server(
        uvicorn.Config(app, "127.0.0.1", urlsplit(url).port, lifespan="off", log_level="error")
    )
    threading.Thread(target=server.run, daemon=True).start()
    while not server.started:
        time.sleep(0.1)
    with open_reader() as reader:
        page = reader.page
        page.set_default_timeout(180_000)
        page.context.add_cookies([{"name": "_token", "value": token, "url": url}])
        page.add_init_script("localStorage.theme = 'dark'")  # Airflow's own setting
        page.goto(f"{url}plugin/etl-audit#search?q=oad")
        seen = _use(reader)
    server.should_exit = True
    return seen


def _use(reader):
    page, report = reader.page, reader.page.frame_locator("iframe")
    report.locator(READY).wait_for()
    seen = {"opened": report.locator("h1").inner_text()}
    seen["background"] = report.locator("body").evaluate("body => getComputedStyle(body).backgroundColor")
    seen["saved"] = reader.saved_by(report.get_by_role("button", name="Save as CSV").first)
    report.get_by_role("link", name="One batch").click()
    report.get_by_role("heading", name="Timeline").wait_for()
    seen["address"] = page.evaluate("location.href")

    written = report.locator("#facts").text_content()
    subprocess.run(
        [sys.executable, "-m", "etl_audit", "--config", os.environ["ETL_AUDIT_CONFIG"], "load"], check=False
    )
    page.locator("a[href$='plugin/etl-audit']").first.click()
    report.get_by_role("heading", name="Last night").wait_for()
    return seen | {"is_renewed": report.locator("#facts").text_content() != written}
