"""Whether a file is a labelling job, and which of its columns then has which role."""

from collections.abc import Mapping, Sequence

import pandas as pd

from heurlib.errors import HeurlibError
from heurlib.inputs import example_roles, rating_shapes
from heurlib.inputs.files import Table, roles, values

USUAL = {
    "annotator": f"{rating_shapes.USUAL['rater']} amtworkerids labeler labeller",
    "item": f"{rating_shapes.USUAL['item']} origid unitid docid imageid tweetid",
    "label": f"{rating_shapes.USUAL['rating']} response answer annotation choice class category",
    "gold": "gold goldlabel goldanswer truth truelabel groundtruth",
}
USUAL_NAMES = " ".join(USUAL.values()).split()
_SHOWN = f"{example_roles.USUAL['passage']} {example_roles.USUAL['question']} text sentence image"
# Labels are few, short, and each used many times.
_MOST_LABELS, _LONGEST_LABEL, _USES = 200, 40, 3
_ROWS_SAMPLED = 20_000
# A sentence ends in a mark, or is a longer run of a script that need not have one.
_SENTENCE = r"\w.*[.?]$|[^\x00-\x7f]{6}"


def _holds_labels(column: pd.Series) -> bool:
    words = values.keywords(column[:_ROWS_SAMPLED])
    words = words[words != ""]
    distinct = pd.Series(words.unique(), dtype=str)
    is_code = distinct.str.fullmatch(r"-?[\d.]+").all()
    is_few = len(distinct) <= min(_MOST_LABELS, len(words) / _USES)
    return bool(
        len(words) and (is_code or (is_few and distinct.str.len().median() <= _LONGEST_LABEL))
    )


def _has_sentences(column: pd.Series) -> bool:
    """A few short questions, written again and again, are still questions."""
    return bool(values.keywords(column[:_ROWS_SAMPLED]).str.contains(_SENTENCE).mean() > 0.5)


def _is_shared(table: Table, name: str, annotator: str) -> bool:
    return example_roles.shared_with_others(table, name, annotator) > 0.5


def _item_columns(
    table: Table, chosen: Mapping[str, str], taken: set[str | None], annotator: str
) -> str:
    """An id that several people share, or else the texts that they were all shown."""
    if chosen.get("item"):
        return chosen["item"]
    if rating_shapes.item_columns(table, {}):
        return ",".join(rating_shapes.item_columns(table, {}))
    for usual in (USUAL["item"], "id", _SHOWN):
        named = [n for n in table.cells if roles.key(n) in usual.split() and n not in taken]
        if shared := [name for name in named if _is_shared(table, name, annotator)]:
            return ",".join(shared)
    return ""


def _unnamed_label(table: Table, annotator: str, item: str) -> str | None:
    """In an export, the one field that the workers filled, and filled with labels."""
    is_turk = any(name.startswith("Answer.") for name in table.cells)
    fields = [
        name
        for name in example_roles.written_columns(table)
        if name not in (annotator, *item.split(","), *table.known.values(), *table.bookkeeping)
        and (name.startswith("Answer.") if is_turk else "annotation_id" in table.cells)
        and not roles.key(name).endswith("id")
        and values.keywords(table.cells[name]).nunique() > 1
        and _holds_labels(table.cells[name])
    ]
    return fields[0] if len(fields) == 1 else None


def _named(table: Table, chosen: Mapping[str, str]) -> dict[str, str]:
    """The columns of the annotator, the label, the gold and the item, as far as there are any."""
    gold = roles.find(table, "gold", USUAL["gold"], chosen)
    annotator = roles.find_or_lists(table, "annotator", USUAL["annotator"], chosen)
    if not annotator or "*" in chosen.get("label", "") or "," in chosen.get("label", ""):  # wide
        found = {
            "annotator": annotator,
            "label": chosen.get("label"),
            "gold": gold,
            "item": chosen.get("item"),
        }
        return {role: name for role, name in found.items() if name}
    written = example_roles.written_columns(table)
    # A response that is prose is no label, if another column is.
    labelled = [
        n
        for n in written
        if roles.key(n) in USUAL["label"].split() and _holds_labels(table.cells[n])
    ]
    label = (None if "label" in chosen else table.known.get("rating")) or roles.find_or_lists(
        table, "label", USUAL["label"], chosen, labelled or written
    )
    item = _item_columns(table, chosen, {annotator, label, gold}, annotator)
    found = {
        "annotator": annotator,
        "label": label or _unnamed_label(table, annotator, item),
        "gold": gold,
        "item": item,
    }
    return {role: name for role, name in found.items() if name}


def is_labelling(table: Table, chosen: Mapping[str, str]) -> bool:
    """A file with written text is a writing job. One with labels in its place never is."""
    try:
        column_of, options = example_roles.find(table, chosen)
    except HeurlibError:
        column_of, options = {}, []
    text = column_of.get("question")
    if text and options and "answer" in column_of and not rating_shapes.item_columns(table, {}):
        return False
    is_labels = (
        bool(text)
        and not options
        and _holds_labels(table.cells[text])
        and not _has_sentences(table.cells[text])
    )
    if (
        text
        and not is_labels
        and ("question" in chosen or not _is_shared(table, text, column_of["annotator"]))
    ):
        return False
    try:
        found = _named(table, chosen)
    except HeurlibError:
        if is_labels:
            raise
        return False
    if "annotator" not in found:
        is_wide = rating_shapes.item_columns(table, {}) and not example_roles.other_prose(
            table, {}, []
        )
        return bool(is_wide) and not set(chosen) - set(USUAL)
    has_writing = any(
        name not in found.values() and not _is_shared(table, name, found["annotator"])
        for name in example_roles.other_prose(table, {}, options)
    )
    has_both = {"label", "item"} <= found.keys()
    if is_labels and (not has_both or "question" in chosen):
        raise HeurlibError(
            f"{table.source}: the column '{text}' holds a few short values, as labels do. If "
            f"they are labels, add --column label={text} and name the items with --column "
            "item=NAME. If people wrote them, add --job writing"
        )
    if has_both and has_writing and not is_labels:
        raise HeurlibError(
            f"{table.source} has both labels and text that people may have written. Add --job "
            "labelling, or name the text with --column question=NAME"
        )
    return has_both and (
        is_labels
        or _holds_labels(table.cells[found["label"]])
        or not (text or example_roles.other_prose(table, {}, []))
        or values.is_list(values.decoded(table.cells[found["label"]].iloc[0]))
    )


def noting_labels(table: Table) -> Table:
    """For a writing job: a note, if several people also labelled each item."""
    names = {roles.key(name): name for name in table.cells}
    item = names.get("item", names.get("itemid"))
    if item and "label" in names and values.texts(table.cells[item]).duplicated().mean() > 0.25:
        return table.noting("To audit the labels and not the text, add --job labelling.")
    return table


def find(
    table: Table, chosen: Mapping[str, str], scale: Sequence[str], missing: Sequence[str]
) -> tuple[rating_shapes.LongTable, str | None]:
    """The table with a row per label, and its column of gold labels."""
    roles.check_roles(chosen, [*USUAL, "order"])
    found = _named(table, chosen)
    meanings = {"item": "what was labelled", "label": "what the annotator chose"}
    for role, meaning in meanings.items():
        if (
            role not in found
            and "annotator" in found
            and meanings.keys() & found.keys()
            and "*" not in found.get("label", "")
        ):
            raise roles.missing(table, role, meaning)
    as_ratings = {"annotator": "rater", "item": "item", "label": "rating"}
    named = {as_ratings[role]: name for role, name in found.items() if role != "gold"}
    # A wide table keeps the column that it is told is the community, so gold passes as that.
    hints = rating_shapes.Hints(named, scale, missing, found.get("gold"))
    try:
        return rating_shapes.as_long(table, hints), found.get("gold")
    except HeurlibError as error:
        message = str(error).replace("rating=", "label=").replace("rater=", "annotator=")
        raise HeurlibError(message) from error
