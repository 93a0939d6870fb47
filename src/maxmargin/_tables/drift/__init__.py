"""How a later table differs from the training table."""

from maxmargin._tables.drift.findings import NO_SUMMARY, Drifted, drift_in, findings_of
from maxmargin._tables.drift.watch import Drift

__all__ = ["NO_SUMMARY", "Drift", "Drifted", "drift_in", "findings_of"]
