-- Grain: one row. Beside MIN, a view may be scanned; alone, MAX is one seek.
SELECT MAX({id}) AS last_id FROM {log} WHERE {where}
