-- Grain: one package that has run inside a batch by time alone, though most of its runs are outside any.
-- Takes: batch, member, run
SELECT mode(batch.phase), min(run.name), count(member.batch_id) AS inside, count(*) AS runs
FROM run LEFT JOIN member USING (run_id) LEFT JOIN batch ON batch.batch_id = member.batch_id
WHERE parent_id IS NULL AND run.first_seen >= (SELECT min(first_seen) FROM batch)
GROUP BY plain_name
HAVING inside > 0 AND inside * 2 < runs
ORDER BY inside DESC, 2
LIMIT 10
