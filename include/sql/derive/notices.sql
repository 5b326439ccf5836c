-- Grain: one thing to tell the user about the facts just built.
-- Takes: batch_fact, run, source_notice, source_task, $rebuild_from
SELECT DISTINCT text FROM source_notice
UNION ALL
SELECT format(
    'Runs that end before they start have no duration: {} of them, such as {} at {}. The likely cause is a '
    || 'wrong time zone, or a local start with a UTC end. Mend it with the source''s timezone setting.',
    count(*), arg_min(name, start_utc), to_local(min(start_utc)))
FROM (SELECT name, start_utc, end_utc FROM run UNION ALL SELECT name, start_utc, end_utc FROM source_task)
WHERE end_utc < start_utc AND start_utc >= getvariable('rebuild_from')
HAVING count(*) > 0
UNION ALL
SELECT format(
    'Batch {} mostly starts after its deadline. If it is the next date''s load, set day_starts before its start.', phase)
FROM batch_fact GROUP BY phase HAVING count_if(AllowedSec < 0) > greatest(count(*) / 2, 2)
