-- Comes before each statement. A reader that waits for a lock makes others queue behind it, so it waits briefly,
-- and in a deadlock it is the one that is rolled back.
SET NOCOUNT ON;
SET LOCK_TIMEOUT {wait};
SET DEADLOCK_PRIORITY LOW;
SET TRANSACTION ISOLATION LEVEL {isolation};
