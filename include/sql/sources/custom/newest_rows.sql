-- Grain: one row of a table that may be a log.
SELECT {top} {columns} FROM {log} {order} {limit}
