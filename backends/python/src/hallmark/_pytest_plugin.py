from collections.abc import Callable, Iterator
from contextlib import ExitStack

import pytest

from .testing import Service


@pytest.fixture
def hallmark_service() -> Iterator[Callable[..., Service]]:
    """Gives a function that starts a `hallmark.testing.Service`, which stops when the test ends."""
    with ExitStack() as cleanup:
        yield lambda hallmark, guards=None: cleanup.enter_context(Service(hallmark, guards))
