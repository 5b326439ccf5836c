-- Grain: one statement and plan, over Query Store's intervals that have closed since the last snapshot. So each interval
-- is counted once, and each answer is a new epoch. Statements that differ only in their literals share a query_hash.
WITH total AS (
    SELECT TOP (500) q.query_hash, p.query_plan_hash, MIN(q.query_text_id) AS query_text_id,
        SUM(r.count_executions) AS runs, SUM(r.count_executions * r.avg_duration) / 1000000 AS seconds
    FROM sys.query_store_runtime_stats r
    JOIN sys.query_store_runtime_stats_interval i ON i.runtime_stats_interval_id = r.runtime_stats_interval_id
    JOIN sys.query_store_plan p ON p.plan_id = r.plan_id
    JOIN sys.query_store_query q ON q.query_id = p.query_id
    WHERE i.end_time > {since} AND i.end_time <= {until} AND r.execution_type = 0
    GROUP BY q.query_hash, p.query_plan_hash
    ORDER BY seconds DESC
)
SELECT CONVERT(varchar(18), query_hash, 1) AS statement_id, CONVERT(varchar(18), query_plan_hash, 1) AS plan_id,
    {until} AS epoch, CAST(LEFT(t.query_sql_text, 4000) AS nvarchar(4000)) AS statement, runs, seconds
FROM total JOIN sys.query_store_query_text t ON t.query_text_id = total.query_text_id
