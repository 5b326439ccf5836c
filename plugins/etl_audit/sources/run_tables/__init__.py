"""Recognises a team's own table of runs, by the names, types and values of its columns."""

from etl_audit.lazy_pandas import import_pandas

import_pandas()
