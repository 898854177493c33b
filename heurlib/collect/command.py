"""`heurlib collect`."""

from argparse import Namespace

from heurlib import places
from heurlib.errors import require


def collect(options: Namespace) -> None:
    require("fastapi", "uvicorn", "text_to_num", extra="collect")
    from heurlib.collect import demo, server, study

    path = options.config or demo.write_study(places.project_root() / "reports/collect-demo")
    database = options.db or path.with_suffix(".sqlite")
    if options.export:
        server.export_to(database, options.export)
    else:
        server.serve(study.load(path), database, options.host, options.port)
