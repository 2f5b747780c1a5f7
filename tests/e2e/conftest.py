import pytest

from tests.support.faulty_server import FaultyServer
from tests.support.sample_builds import publish_samples


@pytest.fixture
def paths(publisher):
    """Publishes the sample builds, and gives each one's path within the registry."""
    return publish_samples(publisher)


@pytest.fixture
def faulty_server(publisher):
    server = FaultyServer(publisher.registry)
    yield server
    server.stop()
