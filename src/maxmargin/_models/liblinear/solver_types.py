"""LIBLINEAR's solver types, as its model files name them, and the estimators that match them."""

from typing import Any

CRAMMER_SINGER = "MCSVM_CS"

# Loss and penalty. Of two solvers for one problem, the first is the one that we write.
CLASSIFIERS = {
    "L2R_LR": ("logistic", "l2"),
    "L2R_LR_DUAL": ("logistic", "l2"),
    "L1R_LR": ("logistic", "l1"),
    "L2R_L2LOSS_SVC": ("squared_hinge", "l2"),
    "L2R_L2LOSS_SVC_DUAL": ("squared_hinge", "l2"),
    "L1R_L2LOSS_SVC": ("squared_hinge", "l1"),
    "L2R_L1LOSS_SVC_DUAL": ("hinge", "l2"),
    CRAMMER_SINGER: ("hinge", "l2"),
}
OTHER_MODELS = {
    "L2R_L2LOSS_SVR": "a regression model",
    "L2R_L2LOSS_SVR_DUAL": "a regression model",
    "L2R_L1LOSS_SVR_DUAL": "a regression model",
    "ONECLASS_SVM": "a one-class SVM",
}


def estimator_for(solver: str, bias: float) -> tuple[str, dict[str, Any]]:
    """The class and the settings that have this solver's objective, at LIBLINEAR's default C."""
    loss, penalty = CLASSIFIERS[solver]
    params = {
        "penalty": penalty,
        "fit_intercept": bias > 0,
        "intercept_scaling": bias if bias > 0 else None,
        "multi_class": "crammer_singer" if solver == CRAMMER_SINGER else "ovr",
    }
    is_logistic = loss == "logistic"
    return ("LogisticRegression", params) if is_logistic else ("LinearSVM", params | {"loss": loss})


def nearest_solver(loss: str, penalty: str) -> str:
    """The solver for this problem, or else for its loss, which is all that prediction looks at."""
    same_loss = [name for name, problem in CLASSIFIERS.items() if problem[0] == loss]
    return next((name for name in same_loss if CLASSIFIERS[name][1] == penalty), same_loss[0])
