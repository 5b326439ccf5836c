-- Grain: one rebuilt batch, with its end if it succeeded. Where no marker has decided, its system is Unknown.
-- Takes: batch, $rebuild_from
SELECT batch_id, phase, system, first_seen, CASE WHEN status = 'Succeeded' THEN end_utc END, rule_id
FROM batch
WHERE first_seen >= getvariable('rebuild_from')
