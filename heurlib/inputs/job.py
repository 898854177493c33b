"""Whether a file holds written examples or labels."""

from heurlib.errors import HeurlibError
from heurlib.inputs import roles
from heurlib.inputs.examples import choices, layout
from heurlib.inputs.files import Table, columns
from heurlib.inputs.judgements import shapes

# The first rule whose signs are all there decides. No job means doubt.
_RULES = [
    ({"a column for each annotator"}, "labelling"),
    ({"multiple-choice questions of their own"}, "writing"),
    ({"text of their own"}, "writing"),
    ({"labels for items", "labels where the text should be"}, "labelling"),
    ({"labels for items", "other prose of their own"}, None),
    ({"labels for items"}, "labelling"),
    ({"labels where the text should be"}, None),
    ({"a shared text, and something that looks like labels for it"}, None),
]


def _signs(table: Table, chosen: roles.Chosen) -> dict[str, bool]:
    work, prose = table.not_shown, layout.prose_columns(table)
    people = roles.matching(table, roles.RATER)
    who = people[0] if people[1:] and not chosen else roles.find(table, roles.RATER, chosen)
    if not who:
        has_items = bool(
            shapes.word_columns(table) or (roles.matching(table, roles.ITEM) and not prose)
        )
        return {"a column for each annotator": has_items or shapes.names_people(work)}
    texts = roles.matching(table, roles.QUESTION, work) or [n for n in work if n.lower() == "text"]
    text = table.known.get("question", texts[0] if texts else "")
    items = roles.matching(table, roles.ITEM) or shapes.shared_columns(table, who)
    labels = [
        name
        for name in shapes.label_columns(table, items, who)
        if shapes.holds_labels(table.cells[name])
    ]
    has_choices = bool(text and choices.layouts(work) and roles.matching(table, roles.ANSWER, work))
    is_labels = text in labels and text not in prose
    is_shared = bool(text) and columns.is_shared(table, text, who)
    has_shared_id = any(
        columns.is_shared(table, name, who) for name in roles.matching(table, roles.ITEM)
    )
    return {
        "multiple-choice questions of their own": has_choices and not has_shared_id,
        "text of their own": bool(text) and not is_labels and not is_shared,
        "labels for items": bool(items and (labels or not (text or prose))),
        "labels where the text should be": is_labels,
        "other prose of their own": any(
            name not in labels and not columns.is_shared(table, name, who) for name in prose
        ),
        "a shared text, and something that looks like labels for it": is_shared
        and any(
            shapes.holds_labels(table.cells[name]) and shapes.varies_within(table, name, [text])
            for name in work
            if name != who and columns.key(name) not in roles.usual_names(*roles.OF_EXAMPLES)
        ),
    }


def kind_of(table: Table, chosen: roles.Chosen) -> str:
    """`writing` or `labelling`. Where no rule applies, reading the examples says what is amiss."""
    found = {sign for sign, is_there in _signs(table, chosen).items() if is_there}
    signs, job = next((rule for rule in _RULES if rule[0] <= found), ({""}, "writing"))
    if not job:
        raise HeurlibError(
            f"{table.source} has {' and '.join(sorted(signs))}, so the job is in doubt. If people "
            "chose labels, add --job labelling, with --column item=NAME and --column label=NAME "
            f"where needed. If they wrote text, add --job writing."
        )
    return job
