"""The release of Sen et al. (2015), and published sets that have every rater's ratings."""

import re

import pandas as pd

from heurlib.data.registry import fetch

FIELDS = ["biology", "history", "psychology"]
LANGUAGES = ["English", "German", "Italian", "Russian"]
_COMMUNITY = {"mturk": "turker", "scholar": "scholar", "scholar-in": "expert"}


def _table(file: str, **options: object) -> pd.DataFrame:
    return pd.read_csv(fetch(file), keep_default_na=False, **options)


def _means(name: str) -> pd.DataFrame:
    rows = _table(f"plurasr200/{name}.txt", sep="\t", names=["first", "second", "mean", "n"])
    # The release is on 1 to 5, and the paper on 0 to 4.
    return pd.DataFrame(
        {"item_id": rows["first"] + " / " + rows.second, "mean": rows["mean"] - 1, "n": rows.n}
    )


def plurasr_means() -> pd.DataFrame:
    """The paper's mean ratings from 0 to 4, as `kind, field, item_id, community, mean, n`.

    An item's id is its two concepts, as in `plane / car`.
    """
    field = {item: name for name in FIELDS for item in _means(f"specific-{name}").item_id}
    files = [
        "general-turker",
        "general-scholar",
        "specific-turker",
        "specific-scholar",
        "specific-scholar-expert",
    ]
    rows = pd.concat(
        (
            _means(name).assign(kind=name.split("-")[0], community=name.split("-")[-1])
            for name in files
        ),
        ignore_index=True,
    )
    return rows.assign(field=rows.item_id.map(field).fillna("general"))


def plurasr_counts() -> pd.DataFrame:
    """How often the paper's raters gave each rating, as `kind, community, rating, n`."""
    text = fetch("plurasr200/histogram.txt").read_text("utf-8")
    rows = [
        (kind, _COMMUNITY[who], int(rating) - 1, int(n))
        for kind, who, counts in re.findall(
            r"condition (\w+), ([\w-]+):.*?counts: ([^\n]+)", text, re.DOTALL
        )
        if who in _COMMUNITY
        for rating, n in re.findall(r"(\d)=(\d+)", counts)
    ]
    return pd.DataFrame(rows, columns=["kind", "community", "rating", "n"])


def wordsim_means() -> pd.Series:
    """WordSim353's mean ratings by `item_id`. The one pair that it lists twice gets their mean."""
    rows = _table("wordsim353/combined.tab", sep="\t")
    return (
        rows["Human (mean)"]
        .groupby((rows["Word 1"] + " / " + rows["Word 2"]).rename("item_id"), sort=False)
        .mean()
    )


def _slots(wide: pd.DataFrame, community: str, prefix: str = "") -> pd.DataFrame:
    """Ratings from a column per rater. An item is its row, which is the same across languages."""
    slots = wide.filter(regex=r"^\d+$").set_axis([f"{prefix}{row}" for row in wide.index])
    long = slots.stack().rename_axis(["item_id", "rater_id"]).rename("rating").reset_index()
    return long.assign(community=community, rating=long.rating.astype(float))


def wordsim_ratings() -> pd.DataFrame:
    """WordSim353's individual ratings, with its two sets as the communities.

    The sets have different pairs, so they can be described but not compared.
    """
    parts = (
        _slots(_table(f"wordsim353/{name}.tab", sep="\t"), name, name) for name in ("set1", "set2")
    )
    return pd.concat(parts, ignore_index=True)


def multilingual_ratings() -> pd.DataFrame:
    """The ratings of multilingual WordSim353, with the language as the community."""
    parts = (_slots(_table(f"multilingual_ws353/MWS353_{name}.txt"), name) for name in LANGUAGES)
    return pd.concat(parts, ignore_index=True)


def popquorn_ratings(by: str) -> pd.DataFrame:
    """Offensiveness ratings, with a demographic column as the community. The texts are not read."""
    names = {
        "user_id": "rater_id",
        "instance_id": "item_id",
        "offensiveness": "rating",
        by: "community",
    }
    rows = _table("popquorn/raw_data.csv", usecols=list(names), dtype=str).rename(columns=names)
    return rows.astype({"rating": float}).assign(repeat=rows.duplicated(["rater_id", "item_id"]))
