-- Grain: one row per row of events, in the same order.
-- The key is equal for events of one kind, source, execution and time. It is 62 bits of an MD5, plus one, so that it is a
-- positive BIGINT. It leaves out the message, which can still be growing when a text log is read.
-- Takes: events
SELECT
    ((md5_number(concat_ws(
        chr(10), event, source, lower(trim(sourceid, '{}')), lower(trim(executionid, '{}')), epoch_us(starttime)
    )) >> 66) + 1)::BIGINT AS event_key
FROM events
