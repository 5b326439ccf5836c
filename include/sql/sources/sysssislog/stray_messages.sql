-- Lists the strays to place once the tasks are: all other events, each on its own.
--
-- Takes: stray
-- Gives: stray_to_place: one stray event, which is a unit of its own.

CREATE OR REPLACE TABLE stray_to_place AS
SELECT row, exec, executable, host, kind, pos, message_key, pos AS pair_pos FROM stray WHERE NOT is_boundary(kind);
