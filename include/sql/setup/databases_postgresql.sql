-- Grain: one database of the server.
SELECT CAST(datname AS text) AS name FROM pg_database WHERE datallowconn AND NOT datistemplate
