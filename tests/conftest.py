import pytest
from hypothesis import settings

import steerlib
from tests.browser import launch_chromium
from tests.hub_models import CAUSAL_MODEL, SENTIMENT_MODEL, get_cached_directory
from tests.tiny_corpus import write_tiny_corpus

settings.register_profile("steerlib", derandomize=True, deadline=None, database=None)
settings.load_profile("steerlib")


@pytest.fixture(scope="session")
def model():
    """The shipped model."""
    return steerlib.load()


@pytest.fixture(scope="session")
def tiny_corpus_folder(tmp_path_factory):
    return write_tiny_corpus(tmp_path_factory.mktemp("corpus"))


@pytest.fixture(scope="session")
def guide_directory():
    return get_cached_directory(CAUSAL_MODEL)


@pytest.fixture(scope="session")
def distilbert():
    return steerlib.from_huggingface(get_cached_directory(SENTIMENT_MODEL))


@pytest.fixture(scope="module")
def browser():
    """Not session-scoped, because Playwright runs an event loop in the main thread."""
    with launch_chromium() as browser:
        yield browser
