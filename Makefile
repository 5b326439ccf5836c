PYTHON ?= python3
BIN := .venv/bin
PORT ?= 8080
export ETL_AUDIT_TOOLS ?= $(CURDIR)/.tools
# `make airflow` takes your configuration where there is one, else the demo's.
CONFIG ?= $(or $(ETL_AUDIT_CONFIG),$(wildcard etl-audit.yml),demo/etl-audit.yml)

.PHONY: help demo airflow test lint tools benchmark celery-test wine-test pins

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-12s %s\n", $$1, $$2 }' Makefile

demo: demo/etl-audit.yml ## Run the nightly DAG through Airflow on a simulated estate
	@$(BIN)/python scripts/local_airflow.py run $<

airflow: $(filter demo/etl-audit.yml,$(CONFIG)) .venv/.installed ## Start Airflow's UI and scheduler on 127.0.0.1 (PORT=8080)
	@$(BIN)/python scripts/local_airflow.py serve "$(CONFIG)" --port $(PORT)

test: .venv/.installed-dev ## Run the tests that need no server (ARGS go to pytest)
	$(BIN)/pytest -n 2 --dist worksteal $(ARGS)

lint: .venv/.installed-dev ## Check format, lint and types
	$(BIN)/ruff format --check .
	$(BIN)/ruff check .
	$(BIN)/mypy
	$(BIN)/hadolint Dockerfile

tools: .venv/.installed-dev ## Install actionlint and what the tests marked `validators` need; takes npm and micromamba
	$(BIN)/pip install -q --upgrade --no-deps --target "$(ETL_AUDIT_TOOLS)/python" mssql-cli==1.0.0 pbirb-mcp==0.4.1
	npm install --silent --prefix "$(ETL_AUDIT_TOOLS)/node" @microsoft/powerbi-report-authoring-cli@0.1.4
	micromamba create -q -y -p "$(ETL_AUDIT_TOOLS)/dotnet" -c conda-forge dotnet-runtime
	micromamba create -q -y -p "$(ETL_AUDIT_TOOLS)/actionlint" -c conda-forge actionlint

benchmark: .venv/.installed-benchmark ## Time loads beside dlt; takes PostgreSQL (ARGS go to the script)
	scripts/with-postgres $(BIN)/python benchmarks/load.py $(ARGS)

celery-test: .venv/.installed ## Kill one of two Celery workers mid-load; takes PostgreSQL and Redis
	PYTHONPATH=tests:benchmarks scripts/with-postgres $(BIN)/python scripts/celery_test.py

# Airflow does not run on Windows.
wine-test: ## Run the tests that need no server with Windows' Python; takes Wine, micromamba and uv (ARGS go to pytest)
	scripts/wine-python -m pytest --ignore tests/dags $(ARGS)

# Airflow's files for Python 3.12 and later pin a NumPy and a SciPy that do not run on 3.11.
pins: ## Regenerate requirements*.txt under Airflow's constraints (CONSTRAINTS=FILE or URL); takes uv
	@test -n "$(CONSTRAINTS)" || { echo "Name Airflow's constraints: make pins CONSTRAINTS=FILE or URL" >&2; exit 2; }
	mkdir -p build
	$(if $(findstring ://,$(CONSTRAINTS)),curl -fsSL,cat) "$(CONSTRAINTS)" > build/airflow-constraints.txt
	grep -Ev '^(numpy|scipy)==' build/airflow-constraints.txt > build/constraints.txt
	$(COMPILE) -o requirements.txt
	$(COMPILE) --extra dev -c requirements.txt -o requirements-dev.txt

COMPILE = uv pip compile -q pyproject.toml --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make pins" --extra airflow --extra celery -c build/constraints.txt

demo/etl-audit.yml: | .venv/.installed
	$(BIN)/etl-audit demo demo --no-load

.venv/.installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "This needs Python 3.11 or later: make PYTHON=python3.11")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-deps -r requirements.txt -e .
	@touch $@

.venv/.installed-dev: requirements-dev.txt .venv/.installed
	$(BIN)/pip install -q --no-deps -r requirements-dev.txt
	@touch $@

.venv/.installed-benchmark: .venv/.installed
	$(BIN)/pip install -q -c requirements.txt -e ".[benchmark]"
	@touch $@
