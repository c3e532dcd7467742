import os

import pytest
from hypothesis import HealthCheck, settings

from puretree import _jit

os.environ.setdefault("MPLBACKEND", "agg")

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), derandomize=False, max_examples=2000
)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


@pytest.fixture(params=[False, True], ids=["interpreted", "compiled"])
def both_engines(request):
    with _jit.forced(compiled=request.param):
        yield
