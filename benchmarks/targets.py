"""How many times as fast as a peer we aim to be."""

from benchmarks.contenders import SUITES

# With the hinge, against the peer at its defaults.
HINGE = {
    "wine": ("LinearSVC", 2),
    "cancer-raw": ("LinearSVC", 5),
    "spambase-raw": ("LinearSVC", 10),
    "magic-raw": ("LinearSVC", 100),
    "skin-raw": ("LinearSVC", 500),
    "ijcnn1": ("LinearSVC", 2),
    "a9a": ("LinearSVC", 1.5),
    "w8a": ("LinearSVC", 2),
    "fashion-shirts": ("LinearSVC", 5),
    "tall": ("Snap ML", 30),
    "colon": ("LinearSVC", 2),
    "imdb": ("LinearSVC", 3),
    "imdb-bigrams": ("LinearSVC", 5),
    "letter": ("LinearSVC", 1.5),
    "news20": ("LinearSVC", 3),
    "fashion": ("LinearSVC", 5),
}
# Against the default LinearSVC, as a geometric mean over the problems.
SQUARED_HINGE = 2


def against_fastest(suite: str, problem: str) -> float:
    """Against scikit-learn's fastest solver to reach the same objective."""
    return (5 if problem == "tall" else 2) if suite == "logistic" else 1


def patience(suite: str, problem: str) -> dict[str, float]:
    """The multiples of our time that peers must be allowed for a capped run to settle a target."""
    if suite == "hinge":
        peer, ratio = HINGE[problem]
        return {"LinearSVC": 1.25, peer: 1.25 * ratio}
    ratio = SQUARED_HINGE if suite == "squared_hinge" else against_fastest(suite, problem)
    return dict.fromkeys((contender.name for contender in SUITES[suite].contenders), 1.25 * ratio)
