-- What each engine's statements return. A piece is what the server keeps one set of counters for: a table, an index,
-- or in PostgreSQL one partition of either. What is made anew has another piece_id, but for an index in SQL Server.
--
-- Gives: tables: one piece of a table.
-- Gives: indexes: one piece of an index that is in use.
-- Gives: triggers: one trigger that is enabled.
-- Gives: statistics: one piece of a table.
-- Gives: usage: one piece, with running totals.
-- Gives: statements: one statement and plan, with running totals.

CREATE TABLE tables (
    object_id VARCHAR, schema_name VARCHAR, table_name VARCHAR, piece_id VARCHAR,
    partitions INTEGER, row_total BIGINT, data_bytes BIGINT, index_bytes BIGINT
);

CREATE TABLE indexes (
    object_id VARCHAR, index_name VARCHAR, piece_id VARCHAR, definition VARCHAR, is_required BOOLEAN, bytes BIGINT
);

CREATE TABLE triggers (object_id VARCHAR, trigger_name VARCHAR);

CREATE TABLE statistics (object_id VARCHAR, statistics_utc TIMESTAMP, rows_changed BIGINT);

-- `epoch` changes when the server starts all its totals again from zero.
CREATE TABLE usage (piece_id VARCHAR, epoch VARCHAR, reads BIGINT, writes BIGINT, last_used VARCHAR);

-- A statement that this login may not read has no id.
CREATE TABLE statements (
    statement_id VARCHAR, plan_id VARCHAR, epoch VARCHAR, statement VARCHAR, runs BIGINT, seconds DOUBLE
);
