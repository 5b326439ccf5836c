"""The ``schemas`` setting: what the warehouse's three schemas are called."""

from typing import Annotated

from pydantic import StringConstraints

from etl_audit.settings import Settings

SchemaName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", max_length=60)]


class Schemas(Settings):
    aud: SchemaName = "aud"
    dim: SchemaName = "Dim"
    raw: SchemaName = "aud_raw"
