-- The source article's method, for DuckDB and PostgreSQL: leave out executions that logged an error, take each package's
-- and task's first and last event, number them by time, and pair the n-th first package with the n-th last.
DROP TABLE IF EXISTS packagebatches;
DROP TABLE IF EXISTS etltaskbatches;
DROP TABLE IF EXISTS etlphasebatches;

CREATE TEMP TABLE span AS
SELECT executionid, sourceid, source, min(starttime) AS starttime, max(endtime) AS endtime,
    bool_or(event = 'PackageStart') AS is_package
FROM logs.sysssislog
WHERE event NOT LIKE 'User:%' AND executionid NOT IN (SELECT executionid FROM logs.sysssislog WHERE event = 'OnError')
GROUP BY executionid, sourceid, source;

CREATE TEMP VIEW numbered AS
SELECT *, row_number() OVER (PARTITION BY sourceid ORDER BY starttime) AS batchid,
    (date_part('year', starttime) * 10000 + date_part('month', starttime) * 100 + date_part('day', starttime))::INTEGER AS datekey,
    date_part('epoch', endtime - starttime)::INTEGER AS seconds, (date_part('epoch', endtime - starttime) / 60)::INTEGER AS minutes
FROM span;

CREATE TABLE packagebatches AS SELECT * FROM numbered WHERE is_package;
CREATE TABLE etltaskbatches AS SELECT * FROM numbered WHERE NOT is_package;
CREATE TABLE etlphasebatches AS
SELECT batchid, opener.starttime, closer.endtime, date_part('epoch', closer.endtime - opener.starttime)::INTEGER AS seconds
FROM packagebatches opener JOIN packagebatches closer USING (batchid)
WHERE opener.source = 'Master' AND closer.source = 'Master';
