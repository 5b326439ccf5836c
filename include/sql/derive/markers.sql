-- Gives a batch to the system whose marker is in its texts, if only one system's is.
--
-- Takes: marked
-- Changes: batch

UPDATE batch SET system = only_one.system
FROM (SELECT batch_id, min(system) AS system FROM marked GROUP BY batch_id HAVING count(*) = 1) only_one
WHERE only_one.batch_id = batch.batch_id;
