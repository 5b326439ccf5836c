-- Macros on top of the source's clock: to_utc(), to_local() and repeated_hour(), which clock.py defines. When the clocks
-- go back, an hour is repeated: it has a first pass and a second.
--
-- Takes: unread, $day_starts
-- Gives: clock_changes(), end_to_utc(), load_date(), is_unread()

-- One row for each repeated hour of each log, with the position from which its rows are of the second pass. That is where
-- the time falls furthest; a few minutes are only hosts whose clocks differ. The named table or view needs the columns
-- log, position and row_time.
CREATE OR REPLACE MACRO clock_changes(rows) AS TABLE
SELECT log, hour, arg_max(position, (set_back, -position)) AS position
FROM (
    SELECT log, position, repeated_hour(row_time) AS hour,
        lag(row_time) OVER (PARTITION BY log, repeated_hour(row_time) ORDER BY position) - row_time AS set_back
    FROM query_table(rows)
    WHERE repeated_hour(row_time) IS NOT NULL
)
WHERE set_back > INTERVAL 5 MINUTE
GROUP BY log, hour;

-- An end in the repeated hour is of the second pass if the first would come before the start.
CREATE OR REPLACE MACRO end_to_utc(local_end, start_utc) AS
    to_utc(local_end, second_pass := to_utc(local_end) < start_utc);

-- The load date for which a start counts.
CREATE OR REPLACE MACRO load_date(utc) AS to_local(utc)::DATE
    + (getvariable('day_starts') > TIME '00:00' AND to_local(utc)::TIME >= getvariable('day_starts'))::INTEGER;

-- The table `unread` has the stretches of the wall clock that no load has read.
CREATE OR REPLACE MACRO is_unread(utc) AS EXISTS (FROM unread WHERE to_local(utc) >= from_time AND to_local(utc) < until_time);
