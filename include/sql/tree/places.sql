-- Makes the rows of aud.RunTree and aud.RunLinks. A node is one piece of work, however many logs record it, and has the
-- key of its main record.
--
-- Takes: batch, caller_link, package_run, run, step_link, $folder_look_back, $look_back, $tree_from, $tree_until
-- Changes: twin
-- Gives: tree_fact: one run or batch of which the tree says more than its own log.
-- Gives: link_fact: one attempt of a step, and the package run that it started.

-- Within 22 hours of the usual run, or at a time of day two hours or more from it.
CREATE OR REPLACE MACRO is_at_another_time(started, usual) AS
    started <= usual + INTERVAL 22 HOUR OR epoch(started - usual) / 3600 % 24 BETWEEN 2 AND 22;

-- Grain: one trial in a log with no folders, such as Dev's row in an audit table. The work that it is named after ran in
-- its usual folder of late, and this record is of another folder or of none.
CREATE OR REPLACE TABLE elsewhere AS
WITH with_folder AS MATERIALIZED (
    SELECT own_key AS run_key, min(folder) AS twin_folder
    FROM (SELECT run_key AS own_key, main_key AS other_key FROM twin UNION ALL SELECT main_key, run_key FROM twin)
    JOIN run ON run.run_key = other_key
    WHERE folder IS NOT NULL GROUP BY own_key
), counted AS (
    SELECT run_key, source, name, item, started, twin_folder, count(DISTINCT datekey) OVER (
        PARTITION BY source, name, item, twin_folder ORDER BY started RANGE getvariable('look_back') PRECEDING) AS days
    FROM run LEFT JOIN with_folder USING (run_key)
    WHERE folder IS NULL AND NOT is_scheduler AND name IN (SELECT name FROM run SEMI JOIN with_folder USING (run_key))
), odd_run AS (
    -- Not at its usual time of day, so that a nightly load which moves to a new folder is real from its first run. Over
    -- three days, since production rests on holidays.
    SELECT run_key FROM counted
    WINDOW lately AS (PARTITION BY source, name, item ORDER BY started RANGE getvariable('folder_look_back') PRECEDING)
    QUALIFY greatest(2 * days, 3) < max(days) FILTER (twin_folder IS NOT NULL) OVER lately
        AND is_at_another_time(started, arg_max(started, (days, started)) FILTER (twin_folder IS NOT NULL) OVER lately)
)
-- What a job started, or what shares its batch with real runs, is real.
SELECT run_key, batch_key, source, datekey, started FROM run
QUALIFY bool_and(
    run_key IN (FROM odd_run) AND run_key NOT IN (SELECT run_key FROM step_link UNION ALL SELECT run_key FROM caller_link)
) OVER (PARTITION BY coalesce(batch_key, logged_parent, run_key));

DELETE FROM twin WHERE run_key IN (SELECT run_key FROM elsewhere) OR main_key IN (SELECT run_key FROM elsewhere);

-- Grain: one run that is no trial, with its node.
CREATE OR REPLACE TABLE record AS
SELECT run.*, coalesce(main_key, run_key) AS node, linked_by AS twinned_by
FROM run ANTI JOIN elsewhere USING (run_key) LEFT JOIN twin USING (run_key);

-- Grain: one node that has a parent. What a log says beats a step's command, which beats timing.
CREATE OR REPLACE TABLE edge AS
SELECT own.node, parent.node AS parent,
    CASE WHEN own.run_key = own.node OR link_rank > 1 THEN linked_by ELSE 'twin' END AS linked_by
FROM (
    SELECT run_key, logged_parent AS parent_key, NULL AS linked_by, 1 AS link_rank FROM run WHERE logged_parent IS NOT NULL
    UNION ALL SELECT run_key, step_key, linked_by, 2 FROM step_link
    UNION ALL SELECT run_key, wrapper_key, linked_by, 3 FROM caller_link
) link
JOIN record own USING (run_key) JOIN record parent ON parent.run_key = parent_key
WHERE parent.node <> own.node
QUALIFY row_number() OVER (
    PARTITION BY own.node
    ORDER BY link_rank, parent.is_scheduler, parent.until - parent.started, own.run_key <> own.node, parent_key) = 1;

-- Grain: a node and one around it, or itself. The limit ends a loop of parents.
CREATE OR REPLACE TABLE ancestry AS
WITH RECURSIVE up AS (
    SELECT DISTINCT node, node AS ancestor, 0 AS height FROM record
    UNION ALL SELECT up.node, edge.parent, height + 1 FROM up JOIN edge ON edge.node = ancestor WHERE height < 32
)
FROM up;

-- Grain: one node, and the outermost batch that any record of it, or of a node around it, belongs to.
CREATE OR REPLACE TABLE top AS
SELECT ancestry.node, arg_max(batch_key, (height, joins_runs, run_key = ancestor, detail, source)) AS top_key
FROM ancestry JOIN record ON record.node = ancestor
JOIN (SELECT batch_key, count(*) FILTER (logged_parent IS NULL) > 1 AS joins_runs FROM run GROUP BY batch_key) USING (batch_key)
GROUP BY ancestry.node;

-- Grain: a step that did not wait for the package it started, or the batch of such a step. It lasts as long as that.
CREATE OR REPLACE TABLE outlasted AS
WITH started_work AS (
    SELECT step_key, top_key, is_running, ended
    FROM step_link JOIN run USING (run_key) JOIN top ON node = step_key
), work_end AS (
    SELECT 'Package' AS RunLevel, step_key AS RunKey, is_running, ended FROM started_work
    UNION ALL SELECT 'Batch', top_key, bool_or(is_running), max(ended) FROM started_work GROUP BY top_key
), own_end AS (
    SELECT 'Package' AS RunLevel, PackageRunKey AS RunKey, Status, EndTime, EndTimeUtc, DurationSec FROM package_run
    UNION ALL SELECT 'Batch', PhaseBatchKey, Status, EndTime, EndTimeUtc, DurationSec FROM batch
)
SELECT RunLevel, RunKey, CASE WHEN is_running THEN 'Running' ELSE Status END AS Status,
    CASE WHEN NOT is_running THEN ended - EndTimeUtc END AS overrun,
    own_end.EndTime + overrun AS EndTime, own_end.EndTimeUtc + overrun AS EndTimeUtc,
    own_end.DurationSec + epoch(overrun) AS DurationSec
FROM own_end JOIN work_end USING (RunLevel, RunKey)
WHERE own_end.Status = 'Succeeded' AND (is_running OR ended > own_end.EndTimeUtc + skew());

-- Grain: one record, with its node's parent and outermost batch. A main record takes the rows that a twin counts.
CREATE OR REPLACE TABLE placed AS
WITH twin_rows AS (
    SELECT node, arg_max(rows_written, (detail, source)) AS written, arg_max(rows_read, (detail, source)) AS read
    FROM record WHERE run_key <> node GROUP BY node
)
SELECT run_key, node, batch_key, source, datekey, started, top_key, logged_parent, run_key <> node AS is_copy,
    CASE WHEN is_copy THEN logged_parent ELSE coalesce(parent, logged_parent) END AS parent,
    coalesce(twinned_by, linked_by) AS linked_by,
    -- A log can count the rows of some tasks only.
    CASE WHEN NOT is_copy AND written > coalesce(rows_written, -1) THEN written END AS twin_written,
    CASE WHEN NOT is_copy AND read > coalesce(rows_read, -1) THEN read END AS twin_read,
    -- A second record that only lacks its end is no failure.
    status IN ('Failed', 'Cancelled') OR (status = 'Abandoned' AND NOT is_copy) AS has_stopped
FROM record LEFT JOIN edge USING (node) LEFT JOIN top USING (node) LEFT JOIN twin_rows USING (node);

CREATE OR REPLACE TEMP VIEW tree_fact AS
WITH batch_place AS (
    -- A batch lies in another if all its runs do. One that holds runs from outside it is its own outermost batch.
    SELECT batch_key, min(top_key) AS top_key, CASE WHEN bool_and(is_copy) THEN min(linked_by) END AS linked_by, NULL AS failed
    FROM placed GROUP BY batch_key HAVING min(top_key) = max(top_key) AND min(top_key) <> batch_key
    UNION ALL
    SELECT top_key, top_key, NULL, count(DISTINCT node) FILTER (has_stopped)
    FROM placed GROUP BY top_key HAVING bool_or(top_key IS DISTINCT FROM batch_key)
), place AS (
    SELECT 'Package' AS RunLevel, run_key AS RunKey, parent AS ParentRunKey, CASE WHEN is_copy THEN node END AS SameAsRunKey,
        top_key AS TopBatchKey, linked_by AS LinkedBy, twin_written AS RowsWritten, twin_read AS RowsRead,
        source AS Source, datekey AS LoadDatekey, started AS FirstSeenUtc
    FROM placed
    WHERE linked_by IS NOT NULL OR parent IS DISTINCT FROM logged_parent OR top_key IS DISTINCT FROM batch_key
        OR coalesce(twin_written, twin_read) IS NOT NULL OR run_key IN (SELECT RunKey FROM outlasted)
    UNION ALL BY NAME
    SELECT 'Batch' AS RunLevel, PhaseBatchKey AS RunKey, top_key AS TopBatchKey,
        linked_by AS LinkedBy, failed AS FailedRuns, Source, LoadDatekey, FirstSeenUtc
    FROM batch JOIN (FROM batch_place QUALIFY failed IS NOT NULL OR count(*) OVER (PARTITION BY batch_key) = 1)
        ON batch_key = PhaseBatchKey
    UNION ALL BY NAME
    SELECT 'Package' AS RunLevel, run_key AS RunKey, batch_key AS TopBatchKey, 'elsewhere' AS LinkedBy,
        source AS Source, datekey AS LoadDatekey, started AS FirstSeenUtc
    FROM elsewhere
    UNION ALL BY NAME
    SELECT 'Batch' AS RunLevel, PhaseBatchKey AS RunKey, PhaseBatchKey AS TopBatchKey, 'elsewhere' AS LinkedBy,
        Source, LoadDatekey, FirstSeenUtc
    FROM batch SEMI JOIN elsewhere ON batch_key = PhaseBatchKey
)
FROM place LEFT JOIN outlasted USING (RunLevel, RunKey)
WHERE FirstSeenUtc >= getvariable('tree_from') AND FirstSeenUtc < getvariable('tree_until');

CREATE OR REPLACE TEMP VIEW link_fact AS
SELECT step_key AS StepRunKey, step_link.run_key AS PackageRunKey, linked_by AS LinkedBy,
    source AS Source, started AS FirstSeenUtc
FROM step_link JOIN run step ON step.run_key = step_key
WHERE started >= getvariable('tree_from') AND started < getvariable('tree_until');
