"""Shows the newest release's report as a tab in Airflow's UI, to those who may read the register's DAG."""

import os
from pathlib import Path
from typing import Any

from airflow.plugins_manager import AirflowPlugin

REPORT = "releases/rppr/latest/report.html"
# The report runs inline scripts. The sandbox gives them an origin of their own, away from Airflow's login.
HEADERS = {
    "Content-Security-Policy": "sandbox allow-scripts allow-popups allow-downloads; default-src 'none'; "
    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:; font-src data:",
    "Cache-Control": "private, no-cache",
}


class ReportApp:
    """Builds the app at its first request: every task loads the plugins, and none of them needs FastAPI."""

    def __init__(self) -> None:
        self.app: Any = None

    async def __call__(self, *request: Any) -> None:
        self.app = self.app or build_app()
        await self.app(*request)


def build_app() -> Any:
    from airflow.api_fastapi.core_api.security import requires_access_dag
    from fastapi import Depends, FastAPI
    from fastapi.responses import HTMLResponse, PlainTextResponse, Response

    # A plugin's routes are public unless it asks for the login itself.
    may_read = Depends(requires_access_dag("GET", param_dag_id="rppr_data_pipeline"))
    app = FastAPI(dependencies=[may_read], openapi_url=None)

    @app.get("/report")
    def report() -> Response:
        path = Path(os.environ.get("QUAYLINE_DATA_DIR", "/data"), REPORT)
        if not path.exists():
            return PlainTextResponse("There is no release yet. Run rppr_data_pipeline to make one.", 404)
        return HTMLResponse(path.read_bytes(), headers=HEADERS)

    return app


class RegisterReport(AirflowPlugin):
    name = "register_report"
    fastapi_apps = [{"name": "Register report", "app": ReportApp(), "url_prefix": "/quayline"}]  # noqa: RUF012
    external_views = [  # noqa: RUF012
        {"name": "Report", "href": "quayline/report", "url_route": "report", "destination": "nav"}
    ]
