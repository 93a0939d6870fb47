"""What `maxmargin fit` replaces: a careful scikit-learn script for each of three tables.

Usage: python pipeline.py adult|telco|sms FOLDER JOBS. It prints its held-out figures as JSON.
"""

import csv
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.metrics import accuracy_score, roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

GRID = {"linearsvc__C": np.logspace(-3, 2, 6)}


def adult(path: Path, title_lines: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    X = pd.read_csv(path, header=None, skiprows=title_lines, skipinitialspace=True).add_prefix("#")
    return X, X.pop("#14").str.startswith(">")


def telco(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    X = pd.read_csv(path, na_values=" ", index_col="customerID")
    return X, X.pop("Churn") == "Yes"


def sms(path: Path) -> tuple[pd.Series, pd.Series]:
    table = pd.read_csv(path, sep="\t", header=None, quoting=csv.QUOTE_NONE, na_filter=False)
    return table[1], table[0] == "spam"


def main(name: str, folder: Path, jobs: int) -> None:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    features = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    if name == "adult":
        X, y = adult(folder / "adult.data")
    elif name == "telco":
        X, y = telco(folder / "Telco-Customer-Churn.csv")
    else:
        X, y = sms(folder / "SMSSpamCollection")
        features = TfidfVectorizer(sublinear_tf=True)

    X_fit, X_test, y_fit, y_test = train_test_split(X, y, test_size=0.2, stratify=y, random_state=0)
    search = GridSearchCV(make_pipeline(features, LinearSVC()), GRID, n_jobs=jobs)
    tested = search.fit(X_fit, y_fit).best_estimator_
    final = clone(tested).fit(X, y)
    if name == "adult":
        tested, (X_test, y_test) = final, adult(folder / "adult.test", title_lines=1)
    scores = tested.decision_function(X_test)
    accuracy, area = accuracy_score(y_test, scores > 0), roc_auc_score(y_test, scores)
    print(json.dumps({"accuracy": accuracy, "roc_auc": area}))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]))
