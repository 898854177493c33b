"""The researcher's page: progress, approvals, unclear answers, verdicts and the export."""

import secrets
import shutil
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
from fastapi import APIRouter, Depends, HTTPException, Response

from heurlib.auditing import evidence
from heurlib.auditing.score import score
from heurlib.collect import export, web
from heurlib.collect.store import Store
from heurlib.collect.study import Study
from heurlib.collect.tasks import reflection
from heurlib.collect.tasks.writing import written_examples


def _verdicts(store: Store) -> dict[int, dict[str, Any]]:
    """By participant number, as `heurlib audit` would give them now."""
    rows = [
        example | {"annotator_id": str(a.participant)} for a, example in written_examples(store)
    ]
    if not rows:
        return {}
    scores = score(pd.DataFrame(rows))
    reasons = evidence.reasons(scores, scores.annotators.index[scores.annotators.verdict == "high"])
    return {
        int(who): row | {"reasons": reasons.get(who, [])}
        for who, row in scores.annotators.to_dict("index").items()
    }


def routes(study: Study, store: Store) -> APIRouter:
    async def authorised(token: str) -> None:
        if not secrets.compare_digest(token.encode(), store.token.encode()):
            raise HTTPException(404, "There is no such page.")

    router = APIRouter(prefix="/researcher/{token}", dependencies=[Depends(authorised)])
    here = f"/researcher/{store.token}"

    # These two take a while, so they run in a thread, on a connection of their own.
    @router.get("")
    def overview() -> Response:
        with closing(Store(store.path)) as connection:
            trials = defaultdict(list)
            for assignment in connection.answered("writing"):
                if assignment.content["qualification"]:
                    trials[assignment.participant].append(assignment)
            needed = study.settings.writing.qualification if study.settings.writing else 0
            people = connection.participants()
            return web.page(
                "researcher.html.j2",
                settings=study.settings,
                here=here,
                tasks=study.tasks,
                people=people,
                progress=connection.progress(),
                verdicts=_verdicts(connection),
                waiting=[
                    (p, trials[p.number])
                    for p in people
                    if p.approved is None and 0 < needed <= len(trials[p.number])
                ],
                unclear=[
                    a for a in reflection.scored_answers(connection) if a["outcome"] == "unclear"
                ],
                outcomes=reflection.OUTCOMES,
            )

    @router.get("/export.zip")
    def download() -> Response:
        with closing(Store(store.path)) as connection, TemporaryDirectory() as scratch:
            (files := Path(scratch, "export")).mkdir()
            export.write(connection, files)
            archive = Path(shutil.make_archive(str(files), "zip", files)).read_bytes()
        return Response(archive, media_type="application/zip")

    @router.post("/approvals/{participant}")
    async def approve(participant: int, form: dict[str, str]) -> dict[str, str]:
        if form.get("decision") not in ("approve", "decline") or participant not in {
            p.number for p in store.participants()
        }:
            raise HTTPException(422, "Choose approve or decline, for someone who has joined.")
        store.approve(participant, form["decision"] == "approve")
        return {"next": here}

    @router.post("/rulings/{assignment}/{place}")
    async def rule(assignment: int, place: int, form: dict[str, str]) -> dict[str, str]:
        answers = {
            (a.number, at)
            for a in store.answered("reflection")
            for at in range(len(a.content["puzzles"]))
        }
        if form.get("outcome") not in reflection.OUTCOMES or (assignment, place) not in answers:
            raise HTTPException(
                422, "Choose correct, intuitive or other, for an answer that was given."
            )
        store.rule(assignment, place, form["outcome"])
        return {"next": here}

    return router
