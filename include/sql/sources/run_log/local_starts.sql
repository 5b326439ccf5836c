-- Grain: one fetched row. A start that is in UTC is also given on the source's wall clock.
-- Takes: fetched
SELECT * REPLACE (CASE WHEN start_is_utc::BOOLEAN THEN to_local(start_time::TIMESTAMP) END AS local_start) FROM fetched
