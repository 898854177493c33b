"""What `heurlib collect` does in place of serving: the export, payments and withdrawals."""

from collections import Counter
from contextlib import closing
from pathlib import Path

from heurlib.collect import config, export, payments, schema
from heurlib.collect.store import Store
from heurlib.collect.tasks.judging import is_of, without_question
from heurlib.collect.tasks.writing import written_examples
from heurlib.errors import HeurlibError
from heurlib.report import output, tables


def _opened(database: Path) -> closing[Store]:
    if not database.is_file():
        raise HeurlibError(f"There is no database {database}. Name it with --db.")
    return closing(Store(database))


def export_to(database: Path, folder: Path) -> None:
    """Write the collected work to `folder`, replacing an earlier export."""
    target = output.OutputFolder(folder, "collect")
    with _opened(database) as store, target.writing(target.ours, [database]) as scratch:
        names = export.write(store, scratch)
        tables.note_exact_copies(scratch)
    print(f"Wrote {', '.join(names) or 'nothing, as nothing is collected yet,'} to {folder}")
    if "survey_ledger.csv" in names and "ratings.csv" not in names:
        print("There is no ratings.csv, as cleaning kept no rating: survey_ledger.csv says why.")


def write_payments(database: Path, study_file: Path, path: Path) -> None:
    pay = config.load(study_file).pay
    with _opened(database) as store:
        table = payments.table(store, pay)
    payments.write(table, path)
    total = (
        f"They come to {table.amount.sum():,.2f}." if pay else "Add [pay] to the study for amounts."
    )
    print(
        f"Wrote {len(table):,} visits to {path}, with real ids. {table.finished.sum():,} "
        f"finished. {total}"
    )
    for kind in payments.WORK:
        if pay and table[kind].any() and not payments.rate(pay, kind):
            print(f"Warning: {table[kind].sum():,} pages of {kind} are unpaid, with a rate of 0.")


def withdraw(database: Path, who: str) -> None:
    """Erase the participant with this id or pseudonym, and say what went and what is left."""
    with _opened(database) as store:
        named = [p for p in store.participants() if who in (p.link_id, p.pseudonym)]
        if len(named) != 1:
            raise HeurlibError(
                f"{len(named)} participants have the id or pseudonym {who!r}. Nothing was erased."
            )
        (person,) = named
        work = Counter(
            payments.kind_of_work(a) for a in store.history(person) if a.answer is not None
        )
        theirs = {
            e["example_id"]: e for a, e in written_examples(store) if a.participant == person.number
        }
        # Other people's pages hold copies of their questions. Those people are still to be paid.
        copies = {
            page.number: without_question(page.content)
            for task in ("skimming", "labelling")
            for page in store.pages(task)
            if is_of(page, theirs)
        }
        store.erase(person, copies)
    pages = ", ".join(f"{n:,} of {kind}" for kind, n in work.items()) or "none"
    print(
        f"Erased {person.link_id} ({person.pseudonym}): their ids, visits, answers and "
        f"keystrokes. Pages: {pages}."
    )
    if copies:
        print(
            f"Their questions are also gone from {len(copies):,} pages of other people, which "
            "are no longer exported."
        )
    elsewhere = [
        "earlier exports and payments files",
        "your own backups",
        *map(str, schema.backups(database)),
    ]
    print(f"They may still be in: {'; '.join(elsewhere)}. Export again, and delete the rest.")
