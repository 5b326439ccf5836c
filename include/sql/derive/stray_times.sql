-- Rows dated in the future are not read at all. Here a row's other times are cleared where they are: such an end
-- would draw all later runs into its batch, and make every open run look abandoned.
--
-- Takes: $horizon
-- Changes: source_batch, source_notice, source_run, source_task

INSERT INTO source_notice
SELECT format('Runs with a time in the future have no duration: {} of them, such as {} with {}. Check the clock of '
    || 'the machine that writes the log.', count(*), arg_min(name, moment), to_local(min(moment)))
FROM (
    SELECT name, greatest(start_utc, end_utc) AS moment FROM source_run
    UNION ALL SELECT name, greatest(start_utc, end_utc) FROM source_task
    UNION ALL SELECT name, greatest(start_utc, end_utc) FROM source_batch
)
WHERE unless_future(moment) IS NULL AND moment IS NOT NULL
HAVING count(*) > 0;

UPDATE source_run SET start_utc = unless_future(start_utc), end_utc = unless_future(end_utc), last_seen = unless_future(last_seen)
WHERE greatest(start_utc, end_utc, last_seen) >= getvariable('horizon');

UPDATE source_task SET start_utc = unless_future(start_utc), end_utc = unless_future(end_utc)
WHERE greatest(start_utc, end_utc) >= getvariable('horizon');

UPDATE source_batch SET end_utc = unless_future(end_utc), last_seen = unless_future(last_seen)
WHERE greatest(end_utc, last_seen) >= getvariable('horizon');

DELETE FROM source_run WHERE coalesce(start_utc, first_seen, end_utc) IS NULL;
