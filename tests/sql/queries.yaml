# What a case can want, besides the tables themselves. They put names and times in place of keys.

# sysssislog's spans, each with the texts that it logged.
spans: |
  SELECT name, is_package, start_utc, end_utc, (
      SELECT string_agg(message, ', ' ORDER BY pos) FROM span_message JOIN held_row ON message_key = message_key_of(message)
      WHERE span_message.span_id = span.span_id
  ) AS messages
  FROM span JOIN executable USING (executable)

# step_log's rows, each in its run.
marks: SELECT run_number, step, step_name, start_utc, utc AS end_utc FROM run_mark

# The common shape. A NULL status is no outcome yet.
runs: |
  SELECT own.*, parent.name AS parent, parent.start_utc AS parent_start, batch.start_utc AS batch_start,
      (SELECT min(text) FROM source_error WHERE error_key = own.error_key) AS error
  FROM source_run own LEFT JOIN source_run parent ON parent.run_id = own.parent_id
  LEFT JOIN source_batch batch ON batch.batch_id = own.batch_id
tasks: |
  SELECT task.*, run.name AS package, run.start_utc AS package_start,
      (SELECT min(text) FROM source_error WHERE error_key = task.error_key) AS error
  FROM source_task task JOIN source_run run USING (run_id)

# Each batch, with its members in order.
batches: |
  SELECT *, (
      SELECT string_agg(name, ' ' ORDER BY start_order) FROM run JOIN member USING (run_id) WHERE member.batch_id = batch.batch_id
  ) AS members
  FROM batch
