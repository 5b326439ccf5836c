-- Grain: one row. 1 is READ_ONLY. 2 is READ_WRITE, the only state in which Query Store records anything.
SELECT actual_state FROM sys.database_query_store_options
