import sys

import pytest

from tests.farm.farm_maintainer import FarmMaintainer
from tests.support.paths import CACHE

# PyYAML, from ci/dependencies/farm.
sys.path.append(str(CACHE / "farm/modules"))


@pytest.fixture
def maintainer(tmp_path):
    return FarmMaintainer(tmp_path / "Jürgen's 100% kernels")
