-- Grain: one of the costliest statements, with the plan that took most of its time.
-- `masked_statement` is `costly_statement` without literals, and the result replaces `todays_query`. A statement is known
-- by its text, because PostgreSQL's id for it changes when one of its tables is made anew.
-- Takes: masked_statement, todays_query, $datekey, $source
SELECT getvariable('source') AS Source, getvariable('datekey') AS Datekey, StatementId, left(min(Statement), 2000) AS Statement,
    sum(Runs)::BIGINT AS Runs, sum(TotalSec) AS TotalSec, arg_max(PlanId, TotalSec) AS PlanId
FROM (SELECT *, left(md5(Statement), 16) AS StatementId FROM masked_statement UNION ALL BY NAME FROM todays_query)
GROUP BY StatementId
ORDER BY TotalSec DESC, StatementId LIMIT 100
