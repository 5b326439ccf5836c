# Airflow and PostgreSQL on one host. The secrets come from .env and have no defaults: see docs/operations.md.
name: etl-audit

x-airflow: &airflow
  build: .
  image: etl-audit:local
  pull_policy: never
  restart: unless-stopped
  env_file: .env # also holds the variables that etl-audit.yml names
  environment:
    AIRFLOW__API__BASE_URL: http://127.0.0.1:8080
    AIRFLOW__API__SECRET_KEY: ${API_SECRET:?Set API_SECRET in .env}
    AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?Set JWT_SECRET in .env}
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?Set FERNET_KEY in .env}
    AIRFLOW__CORE__PARALLELISM: "4"
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_PASSWORDS_FILE: /opt/airflow/data/passwords.json
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://etl_audit:${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD in .env}@postgres/airflow
    ETL_AUDIT_BI_HOST: postgres=${BI_HOST:-127.0.0.1} # the name that exports give the warehouse
    WAREHOUSE_URL: postgresql://etl_audit:${POSTGRES_PASSWORD}@postgres/audit
  volumes:
    - data:/opt/airflow/data
    - logs:/opt/airflow/logs
    - type: bind
      source: ./etl-audit.yml
      target: /opt/airflow/data/etl-audit.yml
      read_only: true
      bind: { create_host_path: false }
    # For integrated authentication:
    # - ./etl-audit.keytab:/run/secrets/etl-audit.keytab:ro
    # - /etc/krb5.conf:/etc/krb5.conf:ro
  depends_on:
    migrate: { condition: service_completed_successfully }

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: etl_audit
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
      POSTGRES_DB: audit
    configs:
      - { source: airflow-database, target: /docker-entrypoint-initdb.d/airflow.sql }
    volumes:
      - postgres:/var/lib/postgresql/data
    ports:
      - 127.0.0.1:5432:5432
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, etl_audit, -d, airflow]
      interval: 5s
      retries: 30

  migrate:
    <<: *airflow
    command: airflow db migrate
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }

  api-server:
    <<: *airflow
    command: airflow api-server
    ports:
      - 127.0.0.1:8080:8080

  scheduler:
    <<: *airflow
    command: airflow scheduler --skip-serve-logs

  dag-processor:
    <<: *airflow
    command: airflow dag-processor

configs:
  airflow-database:
    content: CREATE DATABASE airflow;

volumes:
  data:
  logs:
  postgres:
