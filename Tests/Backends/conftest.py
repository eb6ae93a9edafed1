from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("harness")

from harness import LANGUAGES, Backend, Phone, Service  # noqa: E402


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    service = Service(tmp_path_factory.mktemp("service"))
    yield service
    service.stop()


@pytest.fixture(scope="module")
def backends(service):
    with ExitStack() as cleanup:
        backends = {}
        for language in LANGUAGES:
            backends[language] = Backend(language, service)
            cleanup.callback(backends[language].stop)
        for backend in backends.values():
            backend.wait_until_ready()
        yield backends


@pytest.fixture(params=LANGUAGES)
def backend(request, backends):
    return backends[request.param]


@pytest.fixture
def phone(service):
    return Phone(service)
