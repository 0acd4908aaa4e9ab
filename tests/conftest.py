import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    if not os.environ.get("LINKSCENT_DATA"):
        pytest.skip("needs the outside corpora: set LINKSCENT_DATA to their folder")
    return Path(os.environ["LINKSCENT_DATA"])
