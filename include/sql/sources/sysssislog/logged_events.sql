-- Grain: one kind of event that the log holds, in lower case.
-- Takes: event_name
SELECT DISTINCT replace(lower(trim(event)), 'user:', '') FROM event_name
