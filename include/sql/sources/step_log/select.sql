-- Grain: one logged start of a job, or end of a step.
SELECT {top} {job} AS job, {step} AS step, {time} AS row_time FROM {log} WHERE {where}
