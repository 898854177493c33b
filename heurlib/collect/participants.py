"""The participants' pages. The secret in a participant's address is all that opens their work.

Every handler is a coroutine that never waits, so no two of them use the database at once.
"""

import re
import secrets
from functools import partial

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import RedirectResponse

from heurlib.collect import web
from heurlib.collect.store import Assignment, Store
from heurlib.collect.study import Study
from heurlib.collect.tasks import base, judging, survey
from heurlib.data.tables import LABELS

_LINK_ID = re.compile(r"[\w.@+-]{1,100}", re.ASCII)
_SECRET = re.compile(r"[\w-]{32}", re.ASCII)
_TAKEN = (
    "This id has already joined from another browser. Please go on there, or with the personal "
    "link that you were shown. The researcher can send you that link again."
)


def _cookie(link_id: str) -> str:
    return f"heurlib-{base.digest(link_id)}"


def routes(study: Study, store: Store) -> APIRouter:
    router, settings = APIRouter(), study.settings
    page = partial(web.page, settings=settings)

    def visit_of(secret: str) -> base.Visit:
        if not (participant := store.by_secret(secret)):
            raise HTTPException(404, "This link is not known. Please check that it is complete.")
        return study.visit(store, participant)

    def their_assignment(visit: base.Visit, number: int) -> Assignment:
        for assignment in visit.history:
            if assignment.number == number and assignment.task in study.tasks:
                return assignment
        raise HTTPException(404, "There is no such page.")

    @router.get("/")
    async def welcome(request: Request) -> Response:
        link_id = request.query_params.get("PROLIFIC_PID") or request.query_params.get("id") or ""
        if not _LINK_ID.fullmatch(link_id) and (link_id or settings.require_id):
            raise HTTPException(
                400,
                "This link has no valid participant id. Please use the one that you were given.",
            )
        secret = request.cookies.get(_cookie(link_id), "")
        if known := store.by_link_id(link_id):
            if not secrets.compare_digest(secret.encode(), known.secret.encode()):
                raise HTTPException(403, _TAKEN)
            return RedirectResponse(f"/p/{known.secret}", 303)
        # The secret is made before the person joins, so that they can repeat a lost request.
        secret = secret if link_id and _SECRET.fullmatch(secret) else secrets.token_urlsafe(24)
        shown_id = link_id or f"own-{secrets.token_hex(5)}"
        response = page("consent.html.j2", secret=secret, link_id=shown_id)
        if link_id:
            secure = request.url.scheme == "https"
            response.set_cookie(_cookie(link_id), secret, 90 * 86400, httponly=True, secure=secure)
        return response

    @router.post("/join")
    async def join(form: dict[str, str]) -> dict[str, str]:
        link_id, secret = form.get("link_id", ""), form.get("secret", "")
        if not (form.get("agreed") and _LINK_ID.fullmatch(link_id) and _SECRET.fullmatch(secret)):
            raise HTTPException(422, "Please tick the box if you agree to take part.")
        store.join(link_id, secret, settings.consent)
        if not (participant := store.by_secret(secret)) or participant.link_id != link_id:
            raise HTTPException(403, _TAKEN)
        return {"next": f"/p/{secret}"}

    @router.get("/p/{secret}")
    async def home(secret: str) -> Response:
        visit = visit_of(secret)
        tasks = [(t, t.closed(visit), len(visit.answered(t.name))) for t in study.tasks.values()]
        may_finish = study.may_finish(visit)
        return page("home.html.j2", home=f"/p/{secret}", tasks=tasks, may_finish=may_finish)

    @router.get("/p/{secret}/finish")
    async def finish(secret: str) -> Response:
        if not study.may_finish(visit_of(secret)):
            return RedirectResponse(f"/p/{secret}", 303)
        if settings.completion_url:
            return RedirectResponse(settings.completion_url, 303)
        message = f"Thank you. Your completion code is {settings.completion_code}"
        return page("message.html.j2", home=f"/p/{secret}", heading="Finished", message=message)

    @router.get("/p/{secret}/{name}")
    async def task_page(secret: str, name: str) -> Response:
        visit, home = visit_of(secret), f"/p/{secret}"
        if not (task := study.tasks.get(name)):
            raise HTTPException(404, "There is no such task.")
        current = study.current(task, visit)
        if isinstance(current, str):
            return page("message.html.j2", home=home, heading=task.title, message=current)
        return page(
            task.template,
            home=home,
            task=task,
            assignment=current,
            content=current.content,
            action=f"{home}/answers/{current.number}",
            seconds_left=judging.seconds_left,
            scheme=LABELS,
            education=survey.EDUCATION,
            longest=base.LONGEST_TEXT,
        )

    @router.post("/p/{secret}/answers/{number}")
    async def answer(secret: str, number: int, form: dict[str, str]) -> dict[str, str]:
        assignment = their_assignment(visit_of(secret), number)
        if assignment.answer is None:
            try:
                store.answer(
                    assignment, study.tasks[assignment.task].check(assignment, web.storable(form))
                )
            except base.AnswerError as error:
                raise HTTPException(422, str(error)) from error
        return {"next": f"/p/{secret}/{assignment.task}"}

    @router.post("/p/{secret}/answers/{number}/passage")
    async def passage(secret: str, number: int) -> dict[str, str]:
        assignment = their_assignment(visit_of(secret), number)
        if assignment.task != "skimming" or not store.open_once(assignment):
            raise HTTPException(410, "A passage is shown only once.")
        return {"passage": assignment.content["passage"]}

    return router
