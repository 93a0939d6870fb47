"""Filling in the page."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from maxmargin._estimators.svm import LinearSVM
from maxmargin._messages import Part, Setting
from maxmargin._readers.files import FilePath, write_atomically
from maxmargin._report import numbers
from maxmargin._report.pictures.effects import drawn_classes, effect_picture, subjects_of
from maxmargin._report.pictures.held_out import curves_of
from maxmargin._report.pictures.margin import margin_picture
from maxmargin._tables.drift import NO_SUMMARY
from maxmargin._tables.drift.shifts import LARGE
from maxmargin._tables.evaluation import Evaluation
from maxmargin._tables.explaining import explain
from maxmargin._tables.explaining.reading import odds_ratio_figures, readable_ratios
from maxmargin._tables.findings import TableFit
from maxmargin._tables.predictor import Predictor
from maxmargin._tables.profiles import Profile, Rows, strong_profiles
from maxmargin._wording import amount, counted, printable
from maxmargin.plot._style import COLOURS, shortened


def write_report(path: FilePath, fit: TableFit, spell: Callable[[Part], str] = str) -> None:
    """`spell` words the settings that the page names, by default as Python's arguments."""
    model = fit.model
    _write(
        path,
        "report.html",
        model,
        fit.source,
        **_effects(model, fit.profiles, [*fit.class_counts.values()]),
        fit=fit,
        spell=spell,
        result=fit.validation,
        time=model.sampling.columns.get("time"),
        warnings=fit.warnings,
        notes=fit.notes,
        estimator_name=type(model.estimator).__name__,
        curves=fit.held_out and curves_of(model, fit.held_out),
        margin=fit.sample and isinstance(model.estimator, LinearSVM) and margin_picture(fit),
    )


def write_evaluation(
    path: FilePath,
    model: Predictor,
    evaluation: Evaluation,
    fit: TableFit | None,
    spell: Callable[[Part], str] = str,
) -> None:
    """The figures are set beside those of the fit's own test, if the model has them."""
    result, rates, (table, inputs, truth, drift), answers, time = evaluation
    result = replace(result, method=result.method.replace(table.source, Path(table.source).name))
    X = model.encoding.transform(inputs)
    profiles = strong_profiles(
        model, Rows(model.encoding, inputs, X, truth, answers.weights_or_ones)
    )
    left_out = [f"Left out: {what} ({count:,})." for what, count in table.left_out.items()]
    _write(
        path,
        "evaluation.html",
        model,
        table.source,
        **_effects(model, profiles, result.confusion.sum(axis=1).tolist()),
        fit=None,
        spell=spell,
        result=result,
        time=time,
        warnings=drift.warnings,
        notes=drift.notes + left_out,
        earlier=fit and fit.validation,
        rates=rates,
        drift=drift,
        large=LARGE,
        no_summary=NO_SUMMARY,
        curves=result.roc_auc is not None and curves_of(model, answers),
    )


def _effects(model: Predictor, profiles: Sequence[Profile], counts: list[int]) -> dict[str, Any]:
    explanation, labels, classes = (
        explain(model),
        model.classes_.tolist(),
        drawn_classes(model, counts),
    )
    subjects = subjects_of(model, explanation, profiles, classes)
    return {
        "explanation": explanation,
        "effects": [effect_picture(model, subject) for subject in subjects],
        "colours": [(labels[k], colour) for k, colour in zip(classes, COLOURS, strict=False)],
    }


def _write(path: FilePath, template: str, model: Predictor, source: str, **values: Any) -> None:
    page, labels = _environment().get_template(template), model.classes_.tolist()
    html = page.render(
        **values,
        Setting=Setting,
        model=model,
        labels=labels,
        two=len(labels) == 2,
        # The page is made to be passed on, so it leaves out the folder.
        source=Path(source).name,
        version=version("maxmargin"),
    )
    with write_atomically(path) as stream:
        stream.write(html.encode())


def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("maxmargin._report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "area": numbers.area,
        "counted": counted,
        "leading_terms": numbers.leading_terms,
        "percent": numbers.percent,
        "places": numbers.places,
        "significant": numbers.significant,
        "printable": printable,
        "shortened": shortened,
        "signed": numbers.signed,
        "thousands": amount,
    }
    environment.globals |= {
        "class_results": numbers.class_results,
        "odds_ratio_figures": odds_ratio_figures,
        "readable_ratios": readable_ratios,
    }
    return environment
