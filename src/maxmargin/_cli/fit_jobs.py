"""The ways of running `fit`. Each reads the data, fits, saves and reports."""

from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from maxmargin._api.estimators import estimator_for
from maxmargin._api.fitting import fit_table
from maxmargin._api.hosts import host_for, setting_beyond_memory
from maxmargin._api.progress_bar import activity, falling_gap
from maxmargin._api.storage import save, write_any
from maxmargin._cli import results, terminal
from maxmargin._cli.flags import ModelFlags, RunFlags, ScaleFlags
from maxmargin._cli.settings import fit_settings, match_to_classes
from maxmargin._cli.spelling import spelled
from maxmargin._estimators.data.labels import is_multilabel
from maxmargin._estimators.data.multilabel import check_class_weight, needs_classes
from maxmargin._estimators.search.multilabel_scoring import check_scorer_name
from maxmargin._messages import Setting
from maxmargin._readers.data_files import read_training_data
from maxmargin._readers.sources import DataSource
from maxmargin._readers.svmlight_partitions import svmlight_rows
from maxmargin._readers.text_table import Guess


class Job(NamedTuple):
    """What every way of fitting is asked for."""

    model: ModelFlags
    run: RunFlags
    scale: ScaleFlags
    output: Path | None
    as_json: bool


def on_svmlight(source: DataSource, job: Job, zero_based: bool, multilabel: bool | None) -> None:
    beyond_memory = setting_beyond_memory(**asdict(job.scale))
    model = estimator_for(
        fit_settings(job.model, job.run), beyond_memory, for_table=False, is_scaled=False
    )
    guesses = []
    if multilabel:
        _check_for_multilabel(model, job.model, beyond_memory)
    if beyond_memory:
        with host_for(**asdict(job.scale), n_jobs=job.run.jobs) as host:
            with activity("Reading"):
                rows, classes, layout = svmlight_rows(host, source, zero_based)
            match_to_classes(model, classes)
            with falling_gap():
                model.fit(rows, None)
        n_rows = sum(rows.lengths)
    else:
        with activity("Reading"):
            X, y, layout = read_training_data(source, zero_based, multilabel)
        if multilabel is None and is_multilabel(y):
            _check_for_multilabel(model, job.model, beyond_memory)
            guesses.append(Guess("rows", "multi-label", Setting("multilabel", False)))
        match_to_classes(model, np.arange(2) if is_multilabel(y) else y)
        with falling_gap():
            model.fit(X, y)
        n_rows = X.shape[0]
    if job.output:
        write_any(job.output, model, layout)
    results.show_fit(model, n_rows, guesses, job.as_json)


def on_table(source: DataSource, job: Job, of_table: dict[str, Any], report: Path | None) -> None:
    settings = fit_settings(job.model, job.run) | asdict(job.scale) | of_table
    del settings["probability"]  # a table's model always has them
    model = fit_table(source, **settings)
    assert model._fit
    terminal.note(*model._fit.notes)
    if job.output:
        save(model, job.output)
    if report:
        with activity("Writing the report"):
            from maxmargin._report import write_report  # loads Matplotlib

            write_report(report, model._fit, spelled)
    results.show_table_fit(model, model._fit, job.as_json)


def _check_for_multilabel(model: Any, flags: ModelFlags, beyond_memory: Setting | None) -> None:
    if beyond_memory:
        flag = spelled(beyond_memory)
        raise ValueError(f"--multilabel needs all the rows in memory. Leave out {flag}.")
    if not hasattr(model, "penalty"):
        raise ValueError(needs_classes(Setting("loss", str(flags.loss))))
    if flags.multi_class not in (None, "ovr"):
        raise ValueError(needs_classes(Setting("multi_class", model.multi_class)))
    check_scorer_name(getattr(model, "scoring", None) or "")
    if isinstance(model.class_weight, dict):
        sides = {"0": 0, "1": 1}
        check_class_weight({sides.get(word): one for word, one in model.class_weight.items()})
