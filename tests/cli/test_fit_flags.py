import numpy as np
import pandas as pd
import pytest
from command_line import output, predictions, refusal, report, run, write
from sklearn.datasets import dump_svmlight_file, load_iris

import maxmargin
from maxmargin import load

X, y = load_iris(return_X_y=True)


@pytest.fixture(autouse=True)
def iris(folder):
    dump_svmlight_file(X, y - 1, "iris.svm", zero_based=False)


@pytest.mark.parametrize(
    ("flags", "estimator", "parameters"),
    [
        (
            "--penalty elasticnet --l1-ratio 0.25 --multi-class ovo --no-intercept --seed 0",
            "LinearSVM",
            {"penalty": "elasticnet", "l1_ratio": 0.25, "multi_class": "ovo"}
            | {"fit_intercept": False, "random_state": 0},
        ),
        (
            "--loss logistic --multi-class ovr --intercept-scaling 5 --max-iter 900 --jobs 1",
            "LogisticRegression",
            {"multi_class": "ovr", "intercept_scaling": 5, "max_iter": 900, "n_jobs": 1},
        ),
        (
            "--class-weight -1=3 --class-weight +1=0.5",
            "LinearSVM",
            {"class_weight": {-1: 3, 1: 0.5}},
        ),
        ("--probability --folds 3", "LinearSVM", {"probability": True, "cv": 3}),
        (
            "-C auto --Cs 0.01,1,100 --folds 3 --scoring accuracy --loss squared_hinge",
            "LinearSVMCV",
            {"Cs": [0.01, 1, 100], "cv": 3, "scoring": "accuracy", "loss": "squared_hinge"},
        ),
        ("-C auto --Cs 8 --loss logistic", "LogisticRegressionCV", {"Cs": 8}),
        (
            "--loss margin_perceptron --class-weight balanced",
            "MarginPerceptron",
            {"class_weight": "balanced"},
        ),
        (
            "--loss perceptron --average --no-shuffle",
            "Perceptron",
            {"average": True, "shuffle": False},
        ),
    ],
)
def test_flags_set_their_parameters_and_no_others(flags, estimator, parameters):
    assert run(f"fit iris.svm -o m {flags}").exit_code == 0
    model, expected = load("m"), getattr(maxmargin, estimator)(**parameters)
    assert type(model) is type(expected)
    ignored = {"store_support_vectors": None}
    assert model.get_params() | ignored == expected.get_params() | ignored


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-C best", "-C must be a number, inf or auto, not 'best'"),
        ("-C nan", "-C must be a positive number"),
        ("--l1-ratio 0.5", "Use --penalty elasticnet, or leave --l1-ratio out"),
        ("--penalty elasticnet", "--penalty elasticnet needs --l1-ratio"),
        ("--penalty l1 -C inf", "With -C inf use --penalty l2"),
        ("--multi-class softmax", "'crammer_singer' for --loss hinge"),
        ("--multi-class crammer_singer --penalty l1", "needs --loss hinge, --penalty l2"),
        ("--no-intercept --intercept-scaling 1", "--intercept-scaling does not go with --no-inter"),
        ("--loss logistic --probability", "--probability needs --loss hinge"),
        ("--loss perceptron -C auto", "-C does not apply to --loss perceptron"),
        ("--loss margin_perceptron --penalty l1", "--penalty does not apply"),
        ("--average", "--average needs --loss perceptron"),
        ("--folds 3", "--folds needs -C auto, or an SVM with --probability"),
        ("--scoring accuracy", "--scoring needs -C auto"),
        ("-C auto --folds 1", "--folds must be a number of folds of at least 2, not 1"),
        ("-C auto --Cs 1,-1", "--Cs must be finite positive numbers"),
        ("--Cs 5", "--Cs needs -C auto"),
        ("--jobs 0", "--jobs must be a nonzero integer, not 0"),
        ("--seed -1", "--seed must be a non-negative integer, not -1"),
        ("--class-weight balanced --class-weight 1=2", "or else balanced alone"),
        ("--class-weight 1=heavy", "a number after the last =, not 'heavy'"),
        ("--class-weight 1=-2", "a finite weight of 0 or more"),
        ("--class-weight 1=2 --class-weight 1=3", "names '1' twice"),
    ],
)
def test_impossible_flags_are_refused_before_the_data_is_read(flags, message):
    write("broken.svm", "1 1:1\n-1 1:2\n1 1:oops\n")
    assert message in refusal(f"fit broken.svm {flags}")


def test_class_weights_name_classes_as_the_file_does():
    write("pay.csv", "0,<=50K\n1,<=50K\n2,>50K\n3,>50K\n")
    assert run("fit pay.csv -o m -C 1 --class-weight <=50K=2").exit_code == 0
    assert load("m").estimator.class_weight["<=50K"] == 2
    assert "'50K'. Use its classes: '<=50K', '>50K'" in refusal("fit pay.csv --class-weight 50K=2")
    assert "two spellings" in refusal("fit iris.svm --class-weight 1=2 --class-weight +1=3")


def test_the_report_counts_nonzero_weights():
    result = report("fit iris.svm -o m --loss squared_hinge --penalty l1 -C 0.01")
    assert 0 < result["nonzero_weights"] == np.count_nonzero(load("m").coef_) < 12


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc"])
def test_every_scorer_takes_text_labels(scoring):
    write("line.csv", "".join(f"{x}.5,low\n{x + 20}.5,high\n" for x in range(10)))
    assert report(f"fit line.csv --Cs 1,2 --scoring {scoring}")["C"] == 1


def test_the_area_under_the_curve_needs_two_classes():
    assert "needs two classes" in refusal("fit iris.svm -C auto --scoring roc_auc")


def test_the_report_gives_the_chosen_C():
    result = report("fit iris.svm -o m -C auto")
    assert (result["C"], result["status"]) == (load("m").C_, "optimal")


@pytest.mark.parametrize("scheme", ["ovr", "ovo", "crammer_singer"])
def test_a_calibrated_svm_writes_its_probabilities_and_log_odds(scheme):
    output(f"fit iris.svm -o m --probability --multi-class {scheme}")
    written, model = predictions("predict m iris.svm"), load("m")
    probabilities = written[["probability_-1", "probability_0", "probability_1"]].to_numpy()
    assert probabilities == pytest.approx(model.predict_proba(X))
    assert (written["prediction"] + 1).tolist() == probabilities.argmax(axis=1).tolist()
    assert written["score"].to_numpy() == pytest.approx(model.decision_function(X).max(axis=1))


def test_the_perceptron_reports_no_certificate():
    result = report("fit iris.svm --loss perceptron")
    assert [result[key] for key in ("objective", "gap", "status")] == [None] * 3
    assert "C" not in result


def test_verbose_steps_go_to_standard_error():
    result = run("fit iris.svm --verbose")
    assert "gap" in result.stderr
    assert result.stdout == output("fit iris.svm")


def test_where_votes_tie_the_score_is_still_the_predicted_class_s():
    output("fit iris.svm -o m --multi-class ovo")
    model, rows = load("m"), np.random.default_rng(0).normal(scale=9, size=(2000, 4)).round(2)
    pd.DataFrame(rows).to_csv("new.csv", header=False, index=False)
    written, scores = predictions("predict m new.csv"), model.decision_function(rows)
    places = model.predict(rows) + 1
    assert (places != scores.argmax(axis=1)).any()
    assert (written["prediction"] + 1).tolist() == places.tolist()
    assert written["score"].to_numpy() == pytest.approx(scores[np.arange(2000), places])


def test_plot_refuses_one_vs_one():
    output("fit iris.svm -o m --multi-class ovo")
    assert "each against the rest" in refusal("plot m iris.svm -o picture.png")
