-- Finds where each batch from `first` to `last` opens, and the runs that could belong to it.
--
-- A rule is the entries of `batches` that share a phase and its packages: see derive/rules.py. A site is a folder,
-- project and environment, and a batch's host is the site of its first package: see derive/sites.py.
--
-- Takes: guest, lineage, package_description, renamed_package, rule, run, side_site, $abandon_after
-- Gives: opener: one batch, as the run that opens it.
-- Gives: candidate: a run and a batch that it could belong to, before that batch's end is known.

-- Grain: one description of a package, and one name that it has or had.
CREATE OR REPLACE TABLE alias AS
SELECT description, plain_name AS alias FROM package_description
UNION
SELECT description, plain_name(old.name)
FROM package_description JOIN renamed_package old
    ON package_key = logged_package_key(new_name, new_guid, old.folder, old.project);

-- Grain: a run that is the first or last package of a rule.
CREATE OR REPLACE TABLE anchor AS
SELECT rule_id, run_id, start_order, is_first, is_last
FROM run JOIN (
    SELECT rule_id, description, bool_or(alias = first_name) AS is_first, bool_or(alias = last_name) AS is_last
    FROM alias JOIN rule ON alias IN (first_name, last_name) GROUP BY ALL
) USING (description);

-- A run whose start is not logged opens none, unless it is the whole batch.
CREATE OR REPLACE TABLE opener AS
SELECT stable_key(concat(run_id, '|', lower(phase), '|', last_name)) AS batch_id, rule_id, phase_at(phase, site) AS phase,
    is_last AS is_one_run, run.* EXCLUDE (batch_id),
    lead(run_id) OVER (PARTITION BY rule_id, site_id ORDER BY run.start_order) IS NOT NULL AS is_superseded
FROM anchor JOIN run USING (run_id) JOIN rule USING (rule_id)
LEFT JOIN (SELECT *, hash(lower(site)) AS site_id FROM side_site) USING (rule_id, site_id)
WHERE is_first AND (is_last OR start_utc IS NOT NULL) AND has_batches IS NOT FALSE;

-- Grain: one description of a package, and a rule and site whose batches it may join. By default those are in its
-- folder, and in its environment if it takes one.
CREATE OR REPLACE TABLE may_join AS
WITH host AS (
    SELECT DISTINCT ON (rule_id, opener.site_id) rule_id, opener.site_id, folder, environment
    FROM opener JOIN package_description USING (description)
)
SELECT host.rule_id, host.site_id AS host_id, description
FROM host CROSS JOIN package_description own
WHERE own.site_id = host.site_id OR coalesce(
    (SELECT bool_and(is_welcome) FROM guest
        WHERE guest.rule_id = host.rule_id AND hash(lower(guest.host)) = host.site_id AND hash(lower(guest.site)) = own.site_id
            AND coalesce(guest.package_key = own.package_key, true)),
    lower(own.folder) = lower(host.folder) AND lower(own.environment) IN ('', lower(host.environment)));

-- `is_linked`: it is the rule's first or last package, or runs under one. `is_included`: `members` names it.
CREATE OR REPLACE TABLE candidate AS
WITH ancestors AS (
    -- The nearest first or last package above each child run, and its top-level run.
    SELECT lineage.run_id, arg_min(anchor.run_id, depth) AS anchor_id, arg_min(anchor.start_order, depth) AS anchor_order,
        arg_max(run.start_order, depth) AS root_order
    FROM lineage JOIN run ON run.run_id = ancestor_id LEFT JOIN anchor ON anchor.run_id = ancestor_id
    WHERE depth > 0
    GROUP BY lineage.run_id
), related AS (
    SELECT run.*, coalesce(itself.run_id, anchor_id) AS anchor_id, coalesce(itself.start_order, anchor_order) AS anchor_order,
        coalesce(root_order, run.start_order) AS root_order
    FROM run LEFT JOIN ancestors USING (run_id) LEFT JOIN (SELECT DISTINCT run_id, start_order FROM anchor) itself USING (run_id)
), pattern AS (
    -- A pattern that matches a package also matches its children.
    SELECT rule_id, lineage.run_id,
        bool_or(regexp_full_match(alias, includes)) AS is_included,
        coalesce(bool_or(regexp_full_match(alias, excludes)), false) AS is_excluded
    FROM rule CROSS JOIN (lineage JOIN run ON run.run_id = ancestor_id JOIN alias USING (description))
    WHERE includes IS NOT NULL OR excludes IS NOT NULL
    GROUP BY ALL
), allowed AS (
    SELECT rule.rule_id, run.run_id, first_seen, last_seen, run.start_order, anchor_order, root_order, is_included,
        host_id, host_id = site_id AS is_at_home, status, anchor.run_id IS NOT NULL AS is_linked,
        coalesce(anchor.run_id = run.run_id AND is_last, false) AS is_last_package,
        -- Where one run is the whole batch, its children go by its start and not their own.
        CASE WHEN first_name = last_name AND is_linked THEN anchor_order ELSE run.start_order END AS joining_order
    FROM related run JOIN may_join USING (description) JOIN rule USING (rule_id)
    LEFT JOIN anchor ON anchor.run_id = anchor_id AND anchor.rule_id = rule.rule_id
    LEFT JOIN pattern ON pattern.run_id = run.run_id AND pattern.rule_id = rule.rule_id
    WHERE anchor.run_id = run.run_id OR (is_excluded IS NOT TRUE AND (is_linked OR is_included IS NOT FALSE))
), placed AS MATERIALIZED (
    -- Each run goes to the latest batch to have opened.
    SELECT batch_id, is_one_run, opener.start_order AS opened,
        allowed.* EXCLUDE (anchor_order, root_order, joining_order, host_id)
    FROM allowed ASOF JOIN opener
        ON opener.rule_id = allowed.rule_id AND opener.site_id = host_id AND joining_order >= opener.start_order
    -- A parent link beats time: what runs under another batch's first or last package is that batch's.
    WHERE is_linked OR CASE
        WHEN is_one_run THEN anchor_order IS NULL AND root_order > opener.start_order
            AND (opener.end_utc IS NOT NULL OR allowed.first_seen < opener.last_seen + getvariable('abandon_after'))
        ELSE coalesce(anchor_order < opener.start_order, true)
    END
), pause AS (
    -- A long pause ends a batch. Few batches last long enough to hold one.
    SELECT batch_id, start_order FROM placed
    SEMI JOIN (
        SELECT batch_id FROM placed GROUP BY batch_id HAVING max(first_seen) - min(last_seen) >= getvariable('abandon_after')
    ) USING (batch_id)
    QUALIFY first_seen - max(last_seen) OVER (
        PARTITION BY batch_id ORDER BY start_order
            ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) >= getvariable('abandon_after')
)
SELECT placed.*
FROM placed LEFT JOIN (SELECT batch_id, min(start_order) AS resumed FROM pause GROUP BY batch_id) USING (batch_id)
WHERE (is_one_run AND is_linked) OR resumed IS NULL OR start_order < resumed;
