-- One batch, so that a cut network leaves no transaction open. With XACT_ABORT, a timeout or an error leaves none either.
SET XACT_ABORT ON;
BEGIN TRANSACTION;
{statement};
ROLLBACK TRANSACTION;
