-- Grain: one row, which says what the logging level has let through.
-- Takes: buffer, component_phase, execution, source_run, statistic
SELECT EXISTS (FROM execution WHERE end_utc IS NOT NULL), EXISTS (FROM statistic),
    EXISTS (FROM source_run WHERE rows_written IS NOT NULL), EXISTS (FROM component_phase), EXISTS (FROM buffer)
