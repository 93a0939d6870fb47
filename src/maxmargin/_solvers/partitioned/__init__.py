"""The solvers' outer loops for rows that the driver sees only through sums, a sample and a band.

Each partition is an ordinary `Problem`, and so are the sample and the band, which the ordinary
solvers solve. docs/scaling.md counts the passes and the bytes.
"""

from maxmargin._solvers.partitioned.problem import Form, PartitionedProblem
from maxmargin._solvers.partitioned.proof import PartitionedSolution
from maxmargin._solvers.partitioned.solve import solve_partitioned

__all__ = ["Form", "PartitionedProblem", "PartitionedSolution", "solve_partitioned"]
