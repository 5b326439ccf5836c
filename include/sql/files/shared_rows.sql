-- Grain: one file, and an earlier one that may hold one of its rows too.
-- Takes: block, <key>
SELECT DISTINCT file, lag(file) OVER (PARTITION BY key ORDER BY file) AS earlier
FROM (SELECT DISTINCT file, hash({key}) AS key FROM block)
QUALIFY earlier IS NOT NULL
ORDER BY file
