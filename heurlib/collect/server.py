"""`heurlib collect`."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from heurlib.collect import export, participants, researcher, web
from heurlib.collect.guard import Guard
from heurlib.collect.store import Store
from heurlib.collect.study import Study
from heurlib.errors import HeurlibError
from heurlib.report import output, tables


def create_app(study: Study, store: Store) -> FastAPI:
    """The web application, with the participants' routes and the researcher's."""

    # On a signal, uvicorn ends the process before anything outside the app can tidy up.
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        store.checkpoint()

    app = FastAPI(lifespan=lifespan, docs_url=None, redoc_url=None, openapi_url=None)
    app.add_middleware(Guard, is_secret=store.by_secret)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.include_router(participants.routes(study, store))
    app.include_router(researcher.routes(study, store))

    @app.exception_handler(HTTPException)
    async def refused(request: Request, error: HTTPException) -> Response:
        if request.method != "GET":
            return JSONResponse({"detail": error.detail}, error.status_code)
        context = {"settings": study.settings, "heading": "Sorry", "message": error.detail}
        return web.page("message.html.j2", error.status_code, **context)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": "The form was not understood. Please reload the page."}, 422)

    return app


def serve(study: Study, database: Path, host: str, port: int) -> None:
    """Print the study's two addresses, and serve it until the process is stopped."""
    try:
        listener = socket.create_server(
            (host, port), backlog=2048, family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except (OSError, OverflowError) as error:
        raise HeurlibError(
            f"Cannot listen on {host}:{port}: {error}. Choose another --port."
        ) from error
    with listener, closing(Store(database)) as store:
        address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(f"Participants: {address}/   (add ?PROLIFIC_PID=... or ?id=...)")
        print(f"Researcher:   {address}/researcher/{store.token}   (keep this secret)")
        print(f"Database:     {database}", flush=True)
        # No access log: the addresses hold the secrets.
        options = uvicorn.Config(
            create_app(study, store), log_level="warning", access_log=False, ws="none"
        )
        uvicorn.Server(options).run([listener])


def export_to(database: Path, folder: Path) -> None:
    """Write the collected work to `folder`, replacing an earlier export."""
    if not database.is_file():
        raise HeurlibError(f"There is no database {database}. Name it with --db.")
    target = output.OutputFolder(folder, "collect")
    with closing(Store(database)) as store, target.writing(target.ours, [database]) as scratch:
        names = export.write(store, scratch)
        tables.note_exact_copies(scratch)
    print(f"Wrote {', '.join(names) or 'nothing, as nothing is collected yet,'} to {folder}")
    if "survey_ledger.csv" in names and "ratings.csv" not in names:
        print("There is no ratings.csv, as cleaning kept no rating: survey_ledger.csv says why.")
