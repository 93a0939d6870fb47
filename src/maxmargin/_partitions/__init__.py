"""Rows in partitions that stay where they are: on disk, or on the workers of a cluster."""

from maxmargin._partitions.local import LocalHost
from maxmargin._partitions.partitioned import DEFAULT_ROOM, Host, Partitioned
from maxmargin._partitions.rows import PartitionedRows, is_dask

__all__ = ["DEFAULT_ROOM", "Host", "LocalHost", "Partitioned", "PartitionedRows", "is_dask"]
