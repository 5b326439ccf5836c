-- Grain: one statement and plan, over Query Store's intervals that have closed since the last snapshot. So each interval
-- is counted once, and each answer is a new epoch. Statements that differ only in their literals share a query_hash.
WITH total AS (
    SELECT TOP (500) stored_query.query_hash, query_plan.query_plan_hash, MIN(stored_query.query_text_id) AS query_text_id,
        SUM(runtime.count_executions) AS runs, SUM(runtime.count_executions * runtime.avg_duration) / 1000000 AS seconds
    FROM sys.query_store_runtime_stats runtime
    JOIN sys.query_store_runtime_stats_interval stats_interval
        ON stats_interval.runtime_stats_interval_id = runtime.runtime_stats_interval_id
    JOIN sys.query_store_plan query_plan ON query_plan.plan_id = runtime.plan_id
    JOIN sys.query_store_query stored_query ON stored_query.query_id = query_plan.query_id
    WHERE stats_interval.end_time > {since} AND stats_interval.end_time <= {until} AND runtime.execution_type = 0
    GROUP BY stored_query.query_hash, query_plan.query_plan_hash
    ORDER BY seconds DESC
)
SELECT CONVERT(varchar(18), query_hash, 1) AS statement_id, CONVERT(varchar(18), query_plan_hash, 1) AS plan_id,
    {until} AS epoch, CAST(LEFT(query_text.query_sql_text, 4000) AS nvarchar(4000)) AS statement, runs, seconds
FROM total JOIN sys.query_store_query_text query_text ON query_text.query_text_id = total.query_text_id
