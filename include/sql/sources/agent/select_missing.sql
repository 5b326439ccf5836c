-- Grain: one row: how many ids above the watermark have no row, and the lowest of them.
SELECT SUM(id - previous_id - 1) AS missing, MIN(previous_id + 1) AS first_missing
FROM (
    SELECT {log.instance_id} AS id,
        COALESCE(LAG({log.instance_id}) OVER (ORDER BY {log.instance_id}), {watermark}) AS previous_id
    FROM {log}
    WHERE {log.instance_id} > {watermark}
) numbered
WHERE id > previous_id + 1
