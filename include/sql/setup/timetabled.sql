-- Grain: one site at which a package starts at about the same time on three load dates or more.
-- Takes: package_description, run
WITH daily AS (
    SELECT site, package.package_key, load_date(first_seen) AS load_date,
        seconds_between(load_date::TIMESTAMP, to_local(min(first_seen))) AS began
    FROM run JOIN package_description package USING (description)
    WHERE site IS NOT NULL
    GROUP BY site, package.package_key, load_date
)
SELECT DISTINCT site FROM daily GROUP BY site, package_key HAVING count(*) >= 3 AND mad(began) <= 600
