-- Grain: one database of the server. A login sees the names of those that it may not open, too.
SELECT name FROM sys.databases WHERE state = 0 AND name NOT IN ('tempdb', 'model')
