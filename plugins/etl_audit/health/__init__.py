"""`kind: tables`: snapshots of a database, from its catalogue and statistics views."""
