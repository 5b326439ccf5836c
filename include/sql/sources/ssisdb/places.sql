-- Grain: one name that a pattern of `folders` can match.
-- Takes: execution
SELECT name
FROM (SELECT DISTINCT unnest(names_of_site(folder, project, environment)) AS name FROM execution)
WHERE name <> ''
