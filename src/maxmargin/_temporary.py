"""The error for a temporary file that cannot be written."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def naming_the_temporary_folder() -> Iterator[None]:
    """For a write that may meet a full disk."""
    try:
        yield
    except OSError as error:
        if not error.errno:  # not the system's, such as a damaged archive
            raise
        raise OSError(
            error.errno,
            f"{error.strerror}, while writing a temporary cache. Free some space there, or set "
            "TMPDIR to a folder on a larger disk",
            tempfile.gettempdir(),
        ) from error
