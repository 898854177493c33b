"""Which column plays which role."""

import re
from collections.abc import Collection, Iterable, Mapping
from difflib import get_close_matches

from heurlib.errors import HeurlibError
from heurlib.inputs.files.table import Table
from heurlib.inputs.files.values import bare, decoded, is_blank, is_list, plain, printable

PEOPLE = (
    "annotator annotatorid annotatorname annid worker workerid user userid author authorid writer "
    "writerid rater raterid participant participantid prolificpid prolificid completedby turker"
)


def key(name: str) -> str:
    """`Answer.Worker ID` and `worker_id` have the same key."""
    return bare(re.sub(r"^(input|answer|data)\.", "", plain(name)))


def listing(names: Iterable[str], most: int = 40) -> str:
    """Names in quotes for a message, cut short after `most`."""
    quoted = [f"'{printable(name[:60])}'" for name in names]
    return ", ".join(quoted[:most]) + (f" and {len(quoted) - most} more" if quoted[most:] else "")


def named(table: Table, name: str) -> str:
    """The column that a user means by `name`."""
    columns = list(table.cells.columns)
    for same in (str, plain, key):
        if len(matches := [column for column in columns if same(column) == same(name)]) == 1:
            return str(matches[0])
    hint = "".join(f" Did you mean '{guess}'?" for guess in get_close_matches(name, columns, 1))
    raise HeurlibError(f"{table.source} has no column '{name}'.{hint} It has {listing(columns)}.")


def parse_choices(pairs: Iterable[str]) -> dict[str, str]:
    """`ROLE=NAME` pairs. Columns given for one role, as options may be, are joined by commas."""
    chosen: dict[str, str] = {}
    for pair in filter(None, pairs):
        role, equals, name = pair.partition("=")
        if not equals:
            raise HeurlibError(
                f"--column takes ROLE=NAME, such as annotator=WorkerId, not '{pair}'."
            )
        role = role.strip().lower()
        chosen[role] = f"{chosen[role]},{name}" if role in chosen else name
    return chosen


def check_roles(chosen: Iterable[str], roles: Collection[str]) -> None:
    for role in chosen:
        if role not in roles:
            raise HeurlibError(f"There is no role '{role}'. The roles: {', '.join(roles)}.")


def find(
    table: Table,
    role: str,
    usual: str,
    chosen: Mapping[str, str],
    among: Iterable[str] | None = None,
) -> str | None:
    """The user's choice, the export's, or the one column with a `usual` name. Never a guess."""
    if role in chosen:
        return named(table, chosen[role]) if chosen[role] else None
    if role in table.known:
        return table.known[role]
    taken = {key(name) for name in chosen.values()}
    wanted = set(usual.split()) - taken
    columns = table.cells.columns if among is None else among
    matches = [
        name
        for name in columns
        if key(re.sub(r" \(copy \d+\)$", "", name)) in wanted and name not in table.bookkeeping
    ]
    if len(matches) > 1:
        raise HeurlibError(
            f"{table.source}: the role '{role}' could be any of the columns {listing(matches)}. "
            f"Say which, as in --column {role}={matches[0]}"
        )
    return matches[0] if matches else table.last_resort.get(role)


def find_or_lists(
    table: Table,
    role: str,
    usual: str,
    chosen: Mapping[str, str],
    among: Iterable[str] | None = None,
) -> str | None:
    """As `find`, or else the column with a usual name in the plural, if it holds lists."""
    if name := find(table, role, usual, chosen, among):
        return name
    plurals = " ".join(f"{singular}s" for singular in usual.split())
    columns = table.cells.columns if among is None else among
    listed = [name for name in columns if is_list(decoded(table.cells[name].iloc[0]))]
    return find(table, role, plurals, chosen, listed)


def check_in_every_file(table: Table, columns: Iterable[str]) -> None:
    """Refuse joined files of which one lacks a column that every row needs."""
    for name in columns if table.files else ():
        empty = is_blank(table.cells[name]).groupby(table.located(table.rows).file).all()
        if empty.any():
            raise HeurlibError(
                f"{empty.idxmax()} has nothing in a column '{name}', which the other files have. "
                "Give the files the same header."
            )


def filled(table: Table, role: str, usual: str = "") -> str:
    """The column of a file with a fixed layout. It must be there, and have no empty cell."""
    if not (name := find(table, role, usual or role, {})):
        raise HeurlibError(
            f"{table.source} needs a column '{role}'. It has {listing(table.cells)}."
        )
    if (blank := is_blank(table.cells[name])).any():
        raise table.fault(blank.idxmax(), name, "is empty.")
    return name


def missing(table: Table, role: str, meaning: str, likely: str = "NAME") -> HeurlibError:
    """The error for a role that no column has, with the flag that would settle it."""
    # A first row of data has numbers or sentences where a header would have names.
    headless = any(not re.search(r"[^\W\d]", name) or len(name) > 60 for name in table.cells)
    advice = " If the file has no header, give one, as in --header a,b,c." if headless else ""
    return HeurlibError(
        f"{table.source} has no column that is recognised as '{role}' ({meaning}).{advice} Name it "
        f"with --column {role}={likely}. The columns: {listing(table.cells.columns)}."
    )
