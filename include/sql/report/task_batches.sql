-- Chooses the outermost batches whose task runs the file holds.
--
-- Takes: listed, task_count, $most_keys, $most_runs
-- Gives: lacks_tasks: one outermost batch whose tasks are left out.
-- Returns: one row: the keys of those chosen, and how many are left out.

-- Each series' latest comes first. Then the newest take turns with those that went wrong or were slow, so that neither
-- kind crowds out the other.
CREATE TABLE task_queue AS
WITH sized AS (
    SELECT TopBatchKey, min(FirstSeenUtc) AS began, max(task_count.Runs) AS runs, bool_or(is_noted) AS is_noted,
        bool_or(IsLatest = 1) AS is_latest, bool_and(is_frequent) AS is_frequent
    FROM listed JOIN task_count ON task_count.PhaseBatchKey = listed.TopBatchKey
    GROUP BY TopBatchKey
), queued AS (
    SELECT *, row_number() OVER (PARTITION BY is_latest, is_frequent, is_noted ORDER BY began DESC, TopBatchKey) AS turn
    FROM sized
)
SELECT TopBatchKey,
    sum(runs) OVER queue <= getvariable('most_runs') AND row_number() OVER queue <= getvariable('most_keys') AS fits
FROM queued
WINDOW queue AS (ORDER BY is_latest DESC, is_frequent, turn, TopBatchKey);

CREATE TABLE lacks_tasks AS SELECT TopBatchKey FROM task_queue WHERE NOT fits;

SELECT coalesce(list(TopBatchKey) FILTER (fits), []), count(*) FILTER (NOT fits) FROM task_queue;
