"""The collection database. Each write is one statement, and on disk when it returns."""

import json
import secrets
import sqlite3
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from heurlib.errors import HeurlibError

SCHEMA_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"heur")
_SCHEMA = """
CREATE TABLE study (token TEXT NOT NULL);
CREATE TABLE participants (
    number INTEGER PRIMARY KEY,
    link_id TEXT NOT NULL UNIQUE,
    secret TEXT NOT NULL UNIQUE,
    pseudonym TEXT NOT NULL UNIQUE,
    consent TEXT NOT NULL,
    joined_at REAL NOT NULL,
    approved INTEGER
);
CREATE TABLE assignments (
    number INTEGER PRIMARY KEY,
    participant INTEGER NOT NULL REFERENCES participants,
    task TEXT NOT NULL,
    position INTEGER NOT NULL,
    item TEXT NOT NULL,
    content TEXT NOT NULL,
    opened_at REAL,
    answer TEXT,
    answered_at REAL,
    UNIQUE (participant, task, position)
);
CREATE INDEX by_item ON assignments (task, item);
CREATE TABLE rulings (
    assignment INTEGER NOT NULL REFERENCES assignments,
    item INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    PRIMARY KEY (assignment, item)
);
"""


@dataclass(frozen=True)
class Participant:
    number: int
    link_id: str
    secret: str
    pseudonym: str
    consent: str
    joined_at: float
    approved: int | None


@dataclass(frozen=True)
class Assignment:
    """One page of one task. `content` is a copy, which later edits of the study leave alone."""

    number: int
    participant: int
    task: str
    position: int
    item: str
    content: dict[str, Any]
    opened_at: float | None
    answer: dict[str, Any] | None
    answered_at: float | None


class Store:
    """A connection to the database, which is created if it does not exist."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            # Only its owner may read it: it holds the participants' ids and the secret links.
            path.touch(0o600, exist_ok=True)
            self._db = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
            self._prepare()
        except (OSError, sqlite3.Error) as error:
            raise HeurlibError(
                f"{path} cannot be opened as a collection database: {error}."
            ) from error

    def _value(self, query: str) -> Any:
        return self._db.execute(query).fetchone()[0]

    def _prepare(self) -> None:
        if not self._value("SELECT count(*) FROM sqlite_master"):
            self._db.executescript(
                f"BEGIN; {_SCHEMA} INSERT INTO study VALUES ('{secrets.token_urlsafe(24)}');"
                f"PRAGMA application_id = {_APPLICATION_ID};"
                f"PRAGMA user_version = {SCHEMA_VERSION}; COMMIT;"
            )
        if self._value("PRAGMA application_id") != _APPLICATION_ID:
            raise HeurlibError(f"{self.path} is another program's database. Choose another --db.")
        if self._value("PRAGMA user_version") > SCHEMA_VERSION:
            raise HeurlibError(f"{self.path} was written by a newer heurlib. Upgrade heurlib.")
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
        )
        self.token: str = self._value("SELECT token FROM study")

    def checkpoint(self) -> None:
        """Move the write-ahead log into the file, so that the file alone holds everything."""
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._db.close()

    def participants(self) -> list[Participant]:
        return [Participant(*row) for row in self._db.execute("SELECT * FROM participants")]

    def _participant(self, query: str, value: str) -> Participant | None:
        row = self._db.execute(query, [value]).fetchone()
        return Participant(*row) if row else None

    def by_secret(self, secret: str) -> Participant | None:
        return self._participant("SELECT * FROM participants WHERE secret = ?", secret)

    def by_link_id(self, link_id: str) -> Participant | None:
        return self._participant("SELECT * FROM participants WHERE link_id = ?", link_id)

    def join(self, link_id: str, secret: str, consent: str) -> None:
        """Does nothing if the id or the secret is taken."""
        row = [link_id, secret, f"p-{secrets.token_hex(6)}", consent, time.time()]
        self._db.execute(
            "INSERT OR IGNORE INTO participants VALUES (NULL, ?, ?, ?, ?, ?, NULL)", row
        )

    def approve(self, participant: int, approved: bool) -> None:
        self._db.execute(
            "UPDATE participants SET approved = ? WHERE number = ?", [approved, participant]
        )

    def _assignments(self, query: str, value: object) -> list[Assignment]:
        assignments = []
        for row in self._db.execute(query, [value]):
            number, who, task, position, item, content, opened, answer, at = row
            content, answer = json.loads(content), json.loads(answer or "null")
            assignments.append(
                Assignment(number, who, task, position, item, content, opened, answer, at)
            )
        return assignments

    def history(self, participant: Participant) -> list[Assignment]:
        """Every page that a participant has been given, answered or not, oldest first."""
        return self._assignments(
            "SELECT * FROM assignments WHERE participant = ? ORDER BY number", participant.number
        )

    def answered(self, task: str) -> list[Assignment]:
        return self._assignments(
            "SELECT * FROM assignments WHERE task = ? AND answer IS NOT NULL ORDER BY number", task
        )

    def times_assigned(self, task: str) -> Counter[str]:
        """How often each item of a task has been given out."""
        query = "SELECT item, count(*) FROM assignments WHERE task = ? GROUP BY item"
        return Counter(dict(self._db.execute(query, [task]).fetchall()))

    def progress(self) -> dict[tuple[int, str], int]:
        """The pages answered, by participant and task."""
        query = (
            "SELECT participant, task, count(answer) FROM assignments GROUP BY participant, task"
        )
        return {(who, task): count for who, task, count in self._db.execute(query)}

    def assign(
        self, participant: Participant, task: str, position: int, item: str, content: dict[str, Any]
    ) -> Assignment:
        row = [participant.number, task, position, item, json.dumps(content)]
        added = self._db.execute(
            "INSERT INTO assignments VALUES (NULL, ?, ?, ?, ?, ?, NULL, NULL, NULL)", row
        )
        return self._assignments("SELECT * FROM assignments WHERE number = ?", added.lastrowid)[0]

    def open_once(self, assignment: Assignment) -> bool:
        """Record that a page was opened, and say whether this was the first time."""
        query = "UPDATE assignments SET opened_at = ? WHERE number = ? AND opened_at IS NULL"
        return bool(self._db.execute(query, [time.time(), assignment.number]).rowcount)

    def answer(self, assignment: Assignment, answer: dict[str, Any]) -> None:
        """The first answer stands, so a retry or a double click stores nothing more."""
        query = (
            "UPDATE assignments SET answer = ?, answered_at = ? WHERE number = ? AND answer IS NULL"
        )
        self._db.execute(query, [json.dumps(answer), time.time(), assignment.number])

    def rule(self, assignment: int, item: int, outcome: str) -> None:
        """Store the researcher's decision on an unclear answer to a puzzle."""
        self._db.execute(
            "INSERT OR REPLACE INTO rulings VALUES (?, ?, ?)", [assignment, item, outcome]
        )

    def rulings(self) -> dict[tuple[int, int], str]:
        return {
            (number, item): outcome
            for number, item, outcome in self._db.execute("SELECT * FROM rulings")
        }
