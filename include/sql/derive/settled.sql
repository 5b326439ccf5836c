-- Which facts this window stores: from `rebuild_from` up to the oldest that the next window can still change.
SET VARIABLE settled_until = (
    SELECT greatest(getvariable('rebuild_from'), least(min(first_seen), getvariable('next_touched')))
    FROM (SELECT first_seen, open_until FROM run UNION ALL SELECT first_seen, open_until FROM batch)
    WHERE open_until >= getvariable('next_touched') AND getvariable('next_touched') < '9000-01-01'
);

CREATE OR REPLACE MACRO is_stored(first_seen) AS
    first_seen >= getvariable('rebuild_from') AND first_seen < getvariable('settled_until');

SELECT getvariable('settled_until');
