-- Grain: one date of the wanted years that Dim.Date does not hold yet.
-- Takes: $first_year, $held, $last_year
SELECT datekey("Date") AS DateISOName, "Date", unnest(date_names("Date")),
    dayname("Date") AS WeekdayName, isodow("Date") AS WeekdayNumber, isodow("Date") >= 6 AS IsWeekend,
    day("Date") = 1 AS IsMonthStart, "Date" = last_day("Date") AS IsMonthEnd
FROM (
    SELECT unnest(generate_series(
        make_date(getvariable('first_year'), 1, 1), make_date(getvariable('last_year'), 12, 31), INTERVAL 1 DAY
    ))::DATE AS "Date"
)
WHERE DateISOName NOT BETWEEN getvariable('held')[1] AND getvariable('held')[2]
