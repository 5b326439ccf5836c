-- Grain: one rule none of whose batches holds a marker.
-- Takes: batch, marked
SELECT rule_id FROM batch LEFT JOIN marked USING (batch_id) GROUP BY rule_id HAVING count(marked.batch_id) = 0
