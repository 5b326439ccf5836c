-- Grain: one row. A run's start, where the release does not keep it.
SELECT MIN({steps.start_ts})
FROM {steps} WHERE {steps.run_wid} = {runs.row_wid}
