-- Macros for Informatica and DAC, whose rows are the steps of a workflow or plan and change in place.
--
-- Takes: $abandon_after, $present
-- Gives: unless_stale(), known_count(), steps_in_utc()

-- A repository still says Running after its service has crashed, and a purged row never gets its end. So its
-- word holds for seven times abandon_after. With no status, the run is then Abandoned; a late end completes it.
CREATE OR REPLACE MACRO unless_stale(status, last_seen) AS CASE
    WHEN status <> 'Running' THEN status
    WHEN least(max(unless_future(last_seen)) OVER (), getvariable('present')) < last_seen + 7 * getvariable('abandon_after')
        THEN status
END;

-- A negative count stands for none.
CREATE OR REPLACE MACRO known_count(total) AS CASE WHEN total >= 0 THEN total END;

-- Adds start_utc and end_utc to the named steps, which have started, ended and a run_ref that a run's steps share.
-- Steps have no log order. A start in the repeated hour is of the second pass if the step ends after that
-- hour and follows a step that shows the clock going back.
CREATE OR REPLACE MACRO steps_in_utc(steps) AS TABLE
WITH clock_change AS (
    SELECT run_ref, min(ended) AS changed_at FROM query_table(steps)
    WHERE ended < started AND repeated_hour(ended) = repeated_hour(started)
    GROUP BY run_ref
)
SELECT * EXCLUDE (changed_at),
    to_utc(started, second_pass := started >= changed_at AND repeated_hour(ended) IS NULL) AS start_utc,
    end_to_utc(ended, start_utc) AS end_utc
FROM query_table(steps) LEFT JOIN clock_change USING (run_ref);
