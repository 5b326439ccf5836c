-- Grain: one row, with the first and the last day on which anything ran.
-- Where the first month is only an average, its first day stands in.
-- Takes: day, month, page_batches
SELECT (SELECT min(day) FROM (
        SELECT day FROM page_batches UNION ALL SELECT day FROM day
        UNION ALL SELECT month FROM month
        WHERE month < (SELECT min(day_number(date_trunc('month', DATE '1970-01-01' + day))) FROM day)
    )),
    (SELECT max(day) FROM day)
