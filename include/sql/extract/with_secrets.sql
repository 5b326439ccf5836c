-- Grain: one column of messages in which masking could change a text. The subquery gives each column's name and texts.
-- Not a WHERE, which DuckDB would copy to each column, and compile there again.
SELECT name FROM ({texts}) GROUP BY name HAVING bool_or(may_hold_secret(text))
