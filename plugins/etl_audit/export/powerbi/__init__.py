"""A Power BI project (PBIP): a model in TMDL and a report in PBIR."""

import logging
import uuid

from etl_audit.config import Config
from etl_audit.export.folder import Files, as_json
from etl_audit.export.model import MODEL_NAME
from etl_audit.export.parquet import write_parquet
from etl_audit.export.powerbi import pbir, tmdl
from etl_audit.export.powerbi.pages import PAGES
from etl_audit.export.server import server_of

log = logging.getLogger(__name__)

START_FILE = f"{MODEL_NAME}.pbip"
_MODEL, _REPORT = f"{MODEL_NAME}.SemanticModel", f"{MODEL_NAME}.Report"


def files(config: Config) -> Files:
    """With a DuckDB warehouse, this also writes the Parquet files that the model reads."""
    warehouse = config.open_warehouse(read_only=True)
    if warehouse.dialect == "duckdb":
        with warehouse:
            folder = write_parquet(config, warehouse)
        log.info(
            "Power BI reads %s. The nightly DAG or command refreshes it, as does etl-audit export parquet.",
            folder,
        )
        model = tmdl.model_files(folder, config.schemas)
    else:
        model = tmdl.model_files(server_of(warehouse.url, "Power BI"), config.schemas)
    project = {
        START_FILE: pbir.document(
            "pbip/pbipProperties/1.0.0", version="1.0", artifacts=[{"report": {"path": _REPORT}}]
        ),
        f"{_MODEL}/.platform": _platform("SemanticModel"),
        f"{_MODEL}/definition.pbism": pbir.document(
            "item/semanticModel/definitionProperties/1.0.0", version="4.0", settings={}
        ),
        f"{_REPORT}/.platform": _platform("Report"),
        f"{_REPORT}/definition.pbir": pbir.document(
            "item/report/definitionProperties/2.0.0",
            version="4.0",
            datasetReference={"byPath": {"path": f"../{_MODEL}"}},
        ),
        f"{_REPORT}/StaticResources/SharedResources/{pbir.THEME_FILE}": pbir.THEME,
        **{f"{_REPORT}/definition/{name}": each for name, each in pbir.report_documents(PAGES).items()},
    }
    return {
        **{name: as_json(document) for name, document in project.items()},
        **{f"{_MODEL}/definition/{name}": text for name, text in model.items()},
    }


def _platform(kind: str) -> pbir.Json:
    return pbir.document(
        "gitIntegration/platformProperties/2.1.0",
        metadata={"type": kind, "displayName": MODEL_NAME},
        config={"version": "2.0", "logicalId": str(uuid.uuid5(uuid.NAMESPACE_OID, f"etl-audit {kind}"))},
    )
