-- Grain: one row of one part of a snapshot that was saved in a file.
SELECT * FROM {log} WHERE {taken} = {moment}
