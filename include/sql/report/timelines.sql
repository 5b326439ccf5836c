-- Chooses the batches whose runs the file holds. Grain of the result: one row, with their keys and the number of
-- batches that have runs. Each series' latest comes first, then those whose delay is explained. After them the
-- newest take turns with those that have findings, so that neither kind crowds out the other. Batches inside
-- others come last, since the outer one's timeline has their runs.
WITH sized AS (
    SELECT PhaseBatchKey, FirstSeenUtc, runs, coalesce(TopBatchKey <> PhaseBatchKey, false) AS is_inner,
        PhaseBatchKey IN (SELECT PhaseBatchKey FROM finding WHERE PhaseBatchKey IS NOT NULL) AS has_finding,
        PhaseBatchKey IN (SELECT PhaseBatchKey FROM delay) AS is_explained,
        IsLatest = 1 AS is_latest
    FROM batch JOIN (SELECT PhaseBatchKey, sum(Runs) AS runs FROM batch_size GROUP BY ALL) USING (PhaseBatchKey)
), queued AS (
    SELECT *, row_number() OVER (
        PARTITION BY is_latest, is_explained, is_inner, has_finding ORDER BY FirstSeenUtc DESC, PhaseBatchKey) AS turn
    FROM sized
), placed AS (
    SELECT PhaseBatchKey, sum(runs) OVER queue AS runs_so_far, row_number() OVER queue AS place
    FROM queued
    WINDOW queue AS (ORDER BY is_latest DESC, is_explained DESC, is_inner, turn, PhaseBatchKey)
)
SELECT coalesce(list(PhaseBatchKey) FILTER (runs_so_far <= getvariable('most_runs') AND place <= getvariable('most_keys')), []),
    count(*)
FROM placed
