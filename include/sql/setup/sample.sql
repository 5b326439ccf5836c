-- Grain: one row, which describes a trial load.
-- Takes: run, $newest
SELECT count(*), to_local(min(first_seen)), getvariable('newest') FROM run
