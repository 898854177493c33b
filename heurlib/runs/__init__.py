"""`heurlib run`: the notebooks, their run folder and its site."""

from heurlib.exports import export_lazily

__all__ = export_lazily(__name__, step="open_step", studies="load_study")
