-- Settles each run's status, and how long new rows can still change it.
--
-- Takes: package_elsewhere, renamed_package, source_activity, source_batch, source_task, $abandon_after, $present
-- Changes: source_run
-- Gives: lineage: a run and one of its ancestors, or itself at depth 0.
-- Gives: package_description: one description of a package.
-- Gives: run: one run, with what the rules for batches need of it.
-- Gives: $newest, status_with_no_end(), has_failed(), open_until(), logged_package_key(), phase_at()

-- What was skipped often logs only one of its times.
UPDATE source_run SET start_utc = coalesce(start_utc, end_utc), end_utc = coalesce(end_utc, start_utc) WHERE status = 'Skipped';

-- The latest time in the log.
SET VARIABLE newest = (
    SELECT max(moment) FROM (
        SELECT greatest(start_utc, end_utc, first_seen, last_seen) AS moment FROM source_run
        UNION ALL SELECT greatest(start_utc, end_utc, first_seen, last_seen) FROM source_batch
        UNION ALL SELECT unless_future(last_seen) FROM source_activity
    )
);

CREATE OR REPLACE MACRO status_with_no_end(last_seen) AS
    CASE WHEN least(getvariable('newest'), getvariable('present')) >= last_seen + getvariable('abandon_after')
        THEN 'Abandoned' ELSE 'Running' END;

CREATE OR REPLACE MACRO has_failed(status) AS status IN ('Failed', 'Cancelled', 'Abandoned');

-- Until when new rows can still change a run or batch.
CREATE OR REPLACE MACRO open_until(status, last_seen, is_provisional) AS CASE
    WHEN status = 'Running' THEN TIMESTAMP '9999-01-01'
    WHEN status = 'Abandoned' OR is_provisional THEN last_seen + getvariable('abandon_after')
    ELSE last_seen
END;

-- The limit ends a loop of parents.
CREATE OR REPLACE TABLE lineage AS
WITH RECURSIVE up AS (
    SELECT run_id, run_id AS ancestor_id, parent_id, 0 AS depth FROM source_run
    UNION ALL
    SELECT up.run_id, parent.run_id, parent.parent_id, up.depth + 1
    FROM up JOIN source_run parent ON parent.run_id = up.parent_id
    WHERE up.depth < 32
)
SELECT run_id, ancestor_id, depth FROM up;

-- Grain: one source_run row. Its `description` is a hash of all that names its package.
CREATE OR REPLACE TEMP VIEW described_run AS
SELECT *, rowid AS row, hash(name, guid, former_guid, folder, project, environment, item, task_phase, task_group) AS description
FROM source_run;

CREATE OR REPLACE MACRO logged_package_key(name, guid, folder, project) AS
    package_key(name, CASE WHEN project IS NULL THEN guid::UUID END, folder, project);

-- Names and keys are worked out once for each, not once per run.
CREATE OR REPLACE TABLE package_description AS
WITH logged AS (
    SELECT * REPLACE (storable(name) AS name, renamed(folder) AS folder, renamed(project) AS project,
        renamed(environment) AS environment, storable_item(item) AS item)
    FROM (
        SELECT DISTINCT description, name, guid, former_guid, folder, project, environment, item, task_phase, task_group
        FROM described_run
    )
), known AS (
    SELECT logged.*, coalesce(new_name, renamed(logged.name)) AS current_name,
        logged_package_key(current_name,
            CASE WHEN new_name IS NULL THEN coalesce(former_guid, logged.guid) ELSE new_guid::UUID END,
            logged.folder, logged.project) AS package_key,
        left(logged.folder || '/' || logged.project || CASE environment WHEN '' THEN '' ELSE ', ' || environment END, 512) AS site
    FROM logged LEFT JOIN renamed_package old ON logged_package_key(old.name, old.guid, old.folder, old.project)
        = logged_package_key(renamed(logged.name), logged.guid, logged.folder, logged.project)
)
SELECT known.*, plain_name(current_name) AS plain_name, item_key(item) AS item_key, hash(lower(known.site)) AS site_id,
    namesake.site AS namesake_site
FROM known
LEFT JOIN package_elsewhere namesake ON namesake.package_key = known.package_key AND lower(namesake.site) = lower(known.site);

-- The phase of work that must not be compared with that of the same name at another site.
CREATE OR REPLACE MACRO phase_at(phase, site) AS
    coalesce(left(phase, greatest(197 - length(site), 60)) || ' (' || left(site, 137) || ')', phase);

-- `start_order` numbers the runs in order of their start. What only passes through to the facts stays in source_run.
CREATE OR REPLACE TABLE run AS
WITH no_end AS (
    SELECT lineage.* FROM lineage JOIN (FROM source_run WHERE end_utc IS NULL) open ON open.run_id = ancestor_id
), inside AS (
    -- A run with no end was last seen when its tasks or children were.
    SELECT ancestor_id AS run_id, max(moment) AS last_seen
    FROM (
        SELECT run_id, greatest(start_utc, end_utc, first_seen, last_seen) AS moment FROM source_run
        UNION ALL SELECT run_id, greatest(start_utc, end_utc) FROM source_task
    ) JOIN no_end USING (run_id)
    GROUP BY ancestor_id
), placed AS (
    -- A sort copies each column several times, so it gets no more than it needs.
    SELECT rowid AS row, row_number() OVER (ORDER BY coalesce(start_utc, first_seen, end_utc), log_order, run_id) AS start_order
    FROM source_run
), seen AS (
    SELECT run_id, parent_id, batch_id, description, current_name AS name, plain_name, package_key, item_key, site_id,
        namesake_site, start_order, start_utc, end_utc, status, is_provisional, rows_written, rows_read, rows_failed,
        coalesce(start_utc, first_seen, end_utc) AS first_seen,
        greatest(start_utc, end_utc, first_seen, own.last_seen, inside.last_seen) AS last_seen
    FROM described_run own JOIN placed USING (row) JOIN package_description package USING (description)
    LEFT JOIN inside USING (run_id)
), settled AS (
    SELECT * REPLACE (coalesce(status, status_with_no_end(last_seen)) AS status) FROM seen
)
SELECT * EXCLUDE (is_provisional), open_until(status, last_seen, is_provisional) AS open_until FROM settled;
