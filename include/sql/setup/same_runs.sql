-- Grain: one row: the share of the shorter log's runs that the other has too. A view may give them other names.
-- Takes: one, other, $by_name
WITH own AS (SELECT DISTINCT CASE WHEN getvariable('by_name') THEN name END, first_seen, last_seen FROM one),
    theirs AS (SELECT DISTINCT CASE WHEN getvariable('by_name') THEN name END, first_seen, last_seen FROM other)
SELECT count(*) / least((SELECT count(*) FROM own), (SELECT count(*) FROM theirs)) FROM (FROM own INTERSECT FROM theirs)
