# The two checks that .ci/run cannot make: real Windows, and real SQL Server.
# This workflow has never run. It passes actionlint.
name: Windows and SQL Server

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  windows:
    runs-on: windows-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install -c requirements-dev.txt ".[test]"
      # Airflow does not run on Windows.
      - run: python -m pytest -n 2 --dist worksteal --ignore tests/dags

  sqlserver:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    services:
      sqlserver:
        image: mcr.microsoft.com/mssql/server:2022-latest
        env:
          ACCEPT_EULA: "Y"
          MSSQL_SA_PASSWORD: Throw-away-${{ github.run_id }}
        ports:
          - 127.0.0.1:1433:1433
        options: >-
          --health-cmd "SQLCMDPASSWORD=$MSSQL_SA_PASSWORD /opt/mssql-tools18/bin/sqlcmd -C -U sa -Q 'SELECT 1'"
          --health-interval 5s
          --health-retries 40
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Microsoft's ODBC driver
        run: |
          curl -fsSLO https://packages.microsoft.com/config/ubuntu/24.04/packages-microsoft-prod.deb
          sudo dpkg -i --force-confnew packages-microsoft-prod.deb
          sudo apt-get update
          sudo ACCEPT_EULA=Y apt-get install -y msodbcsql18
      - run: python -m pip install -c requirements-dev.txt ".[test]"
      # One test also needs PostgreSQL, which the runner has.
      - run: scripts/with-postgres python -m pytest -m sqlserver --thorough --ignore tests/dags
        env:
          # Some tests watch the traffic through a proxy, so it is not encrypted.
          ETL_AUDIT_TEST_SQLSERVER: mssql+pyodbc://sa:Throw-away-${{ github.run_id }}@127.0.0.1:1433/master?driver=ODBC+Driver+18+for+SQL+Server&TrustServerCertificate=yes&Encrypt=no
