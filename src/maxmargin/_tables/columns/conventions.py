"""Whether a later table has changed its decimal mark or its order of day and month.

Its cells suggest both. But a training table may mix conventions, and then one of its own rows
would suggest the wrong one for half of its columns. So only a change from training counts.
"""

from collections.abc import Mapping
from dataclasses import replace

from maxmargin._readers.tables.reading import shown_by
from maxmargin._readers.text_table import TableOptions, TextTable
from maxmargin._tables.columns.kind import Feature


def with_changes(
    table: TextTable, features: Mapping[str, Feature], trained: TableOptions
) -> TextTable:
    """The table with its changed conventions as firm as settings. `features` go by its names."""
    changed = {name for name in table.guessed if _has_changed(name, table, features, trained)}
    return replace(table, guessed=table.guessed - changed) if changed else table


def _has_changed(
    convention: str, table: TextTable, features: Mapping[str, Feature], trained: TableOptions
) -> bool:
    guess = getattr(table.options, convention)
    if not any(one.convention(convention) is (not guess) for one in features.values()):
        return False  # no column would be read otherwise
    # The columns that the model leaves out can be compared only with the training table as a whole.
    others_count = getattr(trained, convention) is (not guess)
    witnesses = [
        name
        for name in table.cells.columns
        if (features[name].shows_change(convention, guess) if name in features else others_count)
    ]
    return shown_by(table, witnesses, convention) is guess
