-- Chooses the errors to list.
--
-- Takes: package_error, task_error, $most_text
-- Gives: told_error: one error that is listed.
-- Returns: one row: how many do not fit.

-- A run repeats the message of the task or child that failed in it, which then stands for both. A second record's message
-- counts only where the main one has none.
CREATE TABLE own_error AS
SELECT *, sum(length(ErrorMessage)) OVER (ORDER BY Turn, FirstSeenUtc DESC, RunKey) <= getvariable('most_text') AS fits
FROM (FROM package_error UNION ALL BY NAME FROM task_error) own
WHERE NOT EXISTS (
        SELECT 1 FROM (FROM package_error UNION ALL BY NAME FROM task_error) inside
        WHERE inside.ParentKey = own.RunKey AND inside.ErrorMessage = own.ErrorMessage)
    AND NOT EXISTS (SELECT 1 FROM package_error main WHERE main.RunKey = own.SameAsKey);

CREATE VIEW told_error AS FROM own_error WHERE fits;

SELECT count(*) FROM own_error WHERE NOT fits;
