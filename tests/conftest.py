import os
from pathlib import Path

import pytest
from hypothesis import settings

pytest.register_assert_rewrite("referee", "command_line")

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("MAXMARGIN_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data_folder():
    if not DATA.is_dir():
        pytest.skip("the public data sets are absent; MAXMARGIN_DATA names their folder")
    return DATA
