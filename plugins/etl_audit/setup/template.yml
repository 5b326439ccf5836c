# Relative paths start from this file. ${NAME} in a URL is read from the environment.
# Run `etl-audit check` after each change.

# Where the star schema goes. For SQL Server, with integrated authentication:
#   mssql+pyodbc://HOST/DATABASE?driver=ODBC+Driver+18+for+SQL+Server
warehouse: duckdb:///audit.duckdb
schedule: "0 7 * * *"  # of the nightly DAG, in Airflow's time zone: UTC unless you changed it
report: report.html

sources:
#--
  staging:
    kind: sysssislog  # or ssisdb, agent, step_log, run_log, row_stamps, informatica, dac
    url: ${STAGING_URL}  # or conn_id: an Airflow connection; or files: [logs/*.log]
    table: dbo.sysssislog
    timezone: {timezone}  # of the machine that writes the log
    # With no batches, each top-level package run is a batch.
    # batches:
    #   - {phase: Staging, system: UK, first: StartUK, last: EndUK, deadline: "06:00"}
#--
    # A batch can have a deadline: "06:00", and members: ["Load*", "!LoadAdHoc"] where other work shares the log.
    # Any source can also have:
    # package_files: [ssis]  # .dtsx, .ispac or folders of them
    # since: 2026-01-01      # where the first load starts
    # error_text: false      # store no error text, which can hold customers' values

# alerts: ["${TEAMS_URL}"]  # Apprise URLs: mail, Teams, Slack, webhook
# holidays: GB-ENG          # a country or region, dates, or a list of both
# mute: [LoadArchive]       # packages known to be slow
