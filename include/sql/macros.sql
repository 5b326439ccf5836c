-- Macros that every workspace has.
--
-- Takes: $mask_patterns, $mask_replacements, $may_hold_secret
-- Gives: plain_name(), stable_key(), datekey(), datekey_date(), seconds_between(), redact(), storable(), package_key(),
--     task_key(), storable_item(), item_key(), date_names(), last_number()

-- Names match ignoring case, outer spaces and .dtsx.
CREATE MACRO plain_name(name) AS regexp_replace(lower(trim(name)), '\.dtsx$', '');

-- A key that every release and machine computes alike, which DuckDB's own hash() does not promise. It is 63 bits of an
-- MD5, so that it fits a BIGINT and is never negative.
CREATE MACRO stable_key(text) AS (md5_number_lower(text) >> 1)::BIGINT;

CREATE MACRO datekey(moment) AS (year(moment) * 10000 + month(moment) * 100 + day(moment))::INTEGER;
CREATE MACRO datekey_date(key) AS make_date(key // 10000, key // 100 % 100, key % 100);

CREATE MACRO seconds_between(earlier, later) AS (epoch_us(later) - epoch_us(earlier)) / 1e6;

-- Message text as it may be stored: no secrets, and no NUL, which PostgreSQL refuses. The rules are those of
-- etl_audit/redact, which leave NULs of their own as marks.
CREATE MACRO apply_rule(text, name) AS
    regexp_replace(text, getvariable('mask_patterns')[name], getvariable('mask_replacements')[name], 'g');
CREATE MACRO without_nul(text) AS replace(text, chr(0), '');
CREATE MACRO redact(text) AS CASE
    -- Most messages end here, after one scan. With so long a pattern, regexp_matches takes longer to plan.
    WHEN text IS NULL OR regexp_extract(text, getvariable('may_hold_secret') || '|\x00') = '' THEN text
    -- A measure holds only numbers and a component's name, however much that looks like a command.
    WHEN regexp_full_match(text, '(?:[^:=\x00]*:Information: )?[^:=/\x00]*'
        || '(?:" wrote \d+ rows| spent \d+ milliseconds in [^:=/\x00]*)\.\s*') THEN text
    -- Only a file can hold a longer message. The limit bounds what a contrived one can cost.
    ELSE left(text, 16000).without_nul()
        .apply_rule('quoted_command').apply_rule('quoted_statement').apply_rule('statement')
        .apply_rule('harmless').apply_rule('login').apply_rule('url')
        .apply_rule('option_p').apply_rule('option').apply_rule('value_ends').apply_rule('named_value')
        .apply_rule('line_break').apply_rule('command_line').without_nul()
END;

-- A name as the warehouse can hold it.
CREATE MACRO storable(name) AS coalesce(nullif(left(trim(replace(name, chr(0), '')), 512), ''), 'Unknown');

-- A package is its name and GUID together; in a catalog, its folder, project and name.
CREATE MACRO package_key(name, guid, folder, project) AS stable_key(concat(
    plain_name(name), '|', guid, '|', lower(folder), '|', lower(project)));
CREATE MACRO task_key(package_key, name, guid, path) AS stable_key(concat(
    package_key, '|', lower(trim(name)), '|', coalesce(guid::VARCHAR, lower(path))));

-- What a generic package worked on, as the warehouse can hold it; and what that adds to a key: nothing, if there is none.
CREATE MACRO storable_item(item) AS nullif(left(trim(replace(item, chr(0), ''), E' \t\r\n'), 512), '');
CREATE MACRO item_key(item) AS coalesce(stable_key('item|' || lower(storable_item(item))), 0);

-- The ...Desc columns of a date.
CREATE MACRO date_names(day) AS {
    DayNumberDesc: strftime(day, '%Y-%m-%d'), WeekNumberDesc: strftime(day, '%G-W%V'),
    MonthNumberDesc: strftime(day, '%Y-%m'), YearNumberDesc: strftime(day, '%Y')
};

-- The count in an SSIS message about rows is its last number, in any language.
CREATE MACRO last_number(message) AS TRY_CAST(regexp_extract(message, '(\d+)\D*$', 1) AS BIGINT);
