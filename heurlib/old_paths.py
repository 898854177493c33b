"""Released names that have since moved or been renamed. They keep working through this module.

Programs and edited notebooks import them from their old places. An import hook gives each of those
modules its old names, and stands in for a module that is gone. Nothing in heurlib uses any of this.
"""

import sys
from collections.abc import Sequence
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# For each old module: its old names, and where under `heurlib` each is now.
_MOVED = {
    "analysis.cleaning": {
        "check": "analysis.cleaning:check_collection",
        "clean": "analysis.cleaning:clean_collection",
        "ledger": "analysis.cleaning:cleaning_ledger",
    },
    "analysis.cross_validation": {
        "overlap": "analysis.cross_validation:cross_validate_overlap",
        "transformers": "analysis.cross_validation:cross_validate_transformers",
    },
    "analysis.generalization": {
        "ALL": "analysis.generalization:ALL_HEURISTICS",
        "controls": "analysis.generalization:control_gaps",
        "outcomes": "analysis.generalization:arm_outcomes",
        "readable": "analysis.generalization:readable_table2",
        "verdict": "analysis.generalization:table2_verdict",
    },
    "analysis.influencers": {"factors": "analysis.influencers:task_factors"},
    "analysis.reflection": {"choose": "analysis.reflection:choose_features"},
    "analysis.solvability": {
        "by_annotator": "analysis.solvability:correlate_annotators",
        "by_example": "analysis.solvability:correlate_examples",
        "gaps": "old_paths:_gaps",
        "precision": "old_paths:_precision",
    },
    "communities": {
        "anova": "raters:anova",
        "compare_pools": "raters:compare_pools",
        "inter_rater_agreement": "raters:inter_rater_agreement",
        "intra_rater_agreement": "raters:intra_rater_agreement",
        "item_tests": "raters:item_tests",
        "join_comparisons": "raters:join_comparisons",
        "one_row_per_pair": "raters:one_row_per_pair",
        "pool_pairs": "raters:pool_pairs",
        "raters_needed": "raters:raters_needed",
        "self_consistency": "raters:self_consistency",
    },
    "communities.agreement": {
        "intra_rater": "raters.agreement:intra_rater_agreement",
        "within": "old_paths:_within",
    },
    "communities.consensus": {
        "conditions": "communities.consensus:condition_means",
        "correlations": "communities.consensus:ranking_correlations",
        "distribution": "communities.consensus:rating_distribution",
        "summarise": "communities.consensus:summarise_ratings",
    },
    "communities.evaluation": {"paired": "communities.evaluation:performance_gaps"},
    "communities.index": {
        "build": "communities.index:build_index",
        "cached": "communities.index:cached_index",
    },
    "communities.pools": {
        "compare_pair": "old_paths:_compare_pair",
        "pairs": "raters.pools:pool_pairs",
        "with_q": "old_paths:_with_q",
    },
    "communities.survey": {"clean": "communities.survey:clean_survey"},
    "data.corpus": {
        "mediawiki": "data.corpus:read_mediawiki",
        "wikispeedia": "data.corpus:read_wikispeedia",
    },
    "data.demo_raters": {
        "encyclopedia": "data.demo_raters:simulate_encyclopedia",
        "survey": "data.demo_raters:simulate_survey",
    },
    "data.side_files": {"slug": "inputs.side_files:slug"},
    "data.studies": {"load_study": "runs.studies:load_study"},
    "data.sugawara": {"read": "data.sugawara:read_sugawara"},
    "data.toy": {"examples": "data.toy:toy_examples"},
    "heuristics.features": {
        "BY_NAME": "heuristics.catalogue:BY_NAME",
        "CHOSEN": "heuristics.catalogue:CHOSEN_FEATURES",
        "describe": "heuristics.features:describe_features",
    },
    "heuristics.splits": {
        "by_annotators": "heuristics.splits:split_by_annotators",
        "random_annotators": "heuristics.splits:split_by_random_annotators",
        "random_examples": "heuristics.splits:split_by_random_examples",
        "three_arms": "old_paths:_three_arms",
    },
    "heuristics.subsets": {
        "membership": "old_paths:_membership",
        "overlap": "heuristics.subsets:subset_overlap",
    },
    "heuristics.traces": {"lowered": "heuristics.traces:heuristic_when_low"},
    "models.entities": {
        "DEFAULT_TAGGER": "old_paths:_by_profile_tagger",
        "count": "models.entities:count_entities",
    },
    "models.lexical": {
        "fit": "models.lexical:fit_overlap_model",
        "solve": "models.lexical:solve_by_overlap",
    },
    "models.phrases": {
        "DEFAULT_ENCODER": "old_paths:_by_profile_encoder",
        "by_encoder": "models.phrases:embed_by_encoder",
        "by_word_vectors": "models.phrases:embed_by_word_vectors",
    },
    "models.vectors": {
        "DEFAULT_SOURCE": "old_paths:_by_profile_vectors",
        "load": "models.vectors:load_word_vectors",
    },
    "report": {
        "CLAIM_RULE": "papers:CLAIM_RULE",
        "papers_table2_gap": "papers:papers_table2_gap",
        "part_of_paper": "papers:part_of_paper",
        "published_ids": "papers:published_ids",
        "readable_scorecard": "papers:readable_scorecard",
        "tally_verdicts": "papers:tally_verdicts",
    },
    "report.plots": {
        "against_diagonal": "report.plots:diagonal_plot",
        "bars": "report.plots:bar_plot",
        "counts": "report.plots:count_heatmap",
        "forest": "report.plots:forest_plot",
        "scatters": "report.plots:scatter_plots",
    },
    "report.scorecard": {
        "readable": "papers.scorecard:readable_scorecard",
        "tally": "papers.scorecard:tally_verdicts",
    },
    "report.tables": {"grid": "stats:grid", "intervals": "report.tables:interval_grid"},
}
# Modules that moved whole. Each is also in `_MOVED`, with the names that changed.
_MOVED_MODULES = {
    "communities.agreement": "raters.agreement",
    "communities.pools": "raters.pools",
    "report.scorecard": "papers.scorecard",
}


def _today(place: str) -> Any:
    return resolve_name(f"heurlib.{place}")


def __getattr__(name: str) -> dict[str, str]:
    """`_by_profile_tagger` and its like: one role's default in each profile."""
    if not name.startswith("_by_profile_"):
        raise AttributeError(name)
    role, profiles = name.removeprefix("_by_profile_"), _today("models.settings:PROFILES")
    return {profile: defaults[role] for profile, defaults in profiles.items()}


def _gaps(hits: Any, use: Any, k: int, key: str = "model", *, resamples: int, seed: int) -> Any:
    gaps = _today("analysis.solvability:subset_gaps")
    return gaps(hits, use, k, key, resamples=resamples, seed=seed)


def _precision(
    solved: Any, use: Any, ks: Any = range(10, 101, 10), *, resamples: int, seed: int
) -> Any:
    accuracies = _today("analysis.solvability:subset_accuracies")
    return accuracies(solved, use, ks, resamples=resamples, seed=seed)


def _membership(use: Any, k: int) -> Any:
    return _today("heuristics.subsets:subset_membership")(use, k)


def _three_arms(examples: Any, use: Any, *, k: int, repeats: int, seed: int) -> Any:
    return _today("heuristics.splits:table2_splits")(examples, use, k=k, repeats=repeats, seed=seed)


def _within(ratings: Any, *, ordinal: bool = False, resamples: int, seed: int) -> Any:
    scale = _today("data.tables:Scale")("ordinal" if ordinal else "interval")
    measure = _today("raters.agreement:inter_rater_agreement")
    return measure(ratings, scale=scale, resamples=resamples, seed=seed)


def _compare_pair(rows: Any, a: str, b: str, *, resamples: int, seed: int) -> dict[str, object]:
    pools = _today("raters.pools")
    comparison = pools.compare_pools(rows, a, b, resamples=resamples, seed=seed)
    row = pools.one_row_per_pair(comparison).drop(columns=["q_value", "q_ranking"])
    return dict(row.to_dict("records")[0])


def _with_q(found: list[dict[str, object]]) -> Any:
    table, adjusted = resolve_name("pandas:DataFrame")(found), _today("stats:adjusted")
    return table.assign(q_value=adjusted(table.p_value), q_ranking=adjusted(table.p_ranking))


def _public(namespace: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in namespace.items() if not name.startswith("_")}


class _AddsOldNames(Loader):
    """Loads a module as usual, if it still exists, and then lets it answer to its old names."""

    def __init__(self, usual: Loader | None, moved: dict[str, str]) -> None:
        self._usual, self._moved = usual, moved

    def __getattr__(self, name: str) -> Any:
        return getattr(self._usual, name)

    def exec_module(self, module: ModuleType) -> None:
        if self._usual:
            self._usual.exec_module(module)
        if successor := _MOVED_MODULES.get(module.__name__.removeprefix("heurlib.")):
            vars(module).update(_public(vars(_today(successor))))
        own_lookup = vars(module).get("__getattr__")

        def old_name(name: str) -> Any:
            if name in self._moved:
                return _today(self._moved[name])
            if own_lookup:
                return own_lookup(name)
            raise AttributeError(f"module '{module.__name__}' has no attribute '{name}'")

        listed = vars(module).get("__all__", _public(vars(module)))
        vars(module).update(__getattr__=old_name, __all__=[*listed, *self._moved])


class _FindsOldModules(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        package, _, module = name.partition(".")
        if package != "heurlib" or module not in _MOVED:
            return None
        spec = PathFinder.find_spec(name, path) or ModuleSpec(name, None)
        spec.loader = _AddsOldNames(spec.loader, _MOVED[module])
        return spec


def install() -> None:
    """Start answering for the old names. Importing heurlib does this."""
    sys.meta_path.insert(0, _FindsOldModules())
