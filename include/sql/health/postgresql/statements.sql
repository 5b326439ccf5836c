-- Grain: one statement of this database, over all its users. The extension keeps 5,000 by default, and no plans.
SELECT queryid::text AS statement_id, {epoch} AS epoch, min(left(query, 4000)) AS statement,
    sum(calls)::bigint AS runs, sum(total_exec_time) / 1000 AS seconds
FROM {view}
WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database())
GROUP BY queryid
