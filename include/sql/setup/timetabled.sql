-- Grain: one site at which a package starts at about the same time on three nights or more.
WITH night AS (
    SELECT site, package.package_key, load_date(first_seen) AS day, seconds_between(day::TIMESTAMP, to_local(min(first_seen))) AS began
    FROM run JOIN package_description package USING (description)
    WHERE site IS NOT NULL
    GROUP BY site, package.package_key, day
)
SELECT DISTINCT site FROM night GROUP BY site, package_key HAVING count(*) >= 3 AND mad(began) <= 600
