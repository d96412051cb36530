"""Settings that must be made before kiln, SciPy and Hypothesis are used."""

import os
from pathlib import Path

from hypothesis import HealthCheck, configuration, settings

os.environ["KILN_DEVICE"] = "cpu"
os.environ["SCIPY_ARRAY_API"] = "1"

configuration.set_hypothesis_home_dir(Path(__file__).parents[2] / "build/caches/hypothesis")
settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")
