from collections.abc import Iterator
from contextlib import ExitStack

import pytest

pytest.register_assert_rewrite("harness", "monitored")

from harness import eventually  # noqa: E402
from monitored import BusyService, Prometheus  # noqa: E402


@pytest.fixture(scope="session")
def prometheus(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Prometheus]:
    with ExitStack() as cleanup:
        service = BusyService(tmp_path_factory.mktemp("service"), cleanup)
        prometheus = Prometheus(service, cleanup)

        # A counter first appears with a count, so it has a rate only after a second round of traffic.
        # Receipts and webhooks are sent in the background.
        background = ["hallmark_receipts_total", "hallmark_webhooks_total"]
        service.make_traffic()
        for metric in background:
            prometheus.wait_for_scrape(metric)
        service.make_traffic()
        for metric in background:
            risen = f"sum by (job) (rate({metric}[5m])) > 0"
            eventually(lambda risen=risen: len(prometheus.query(risen)), 2, 60)
        service.fail_a_request()
        prometheus.wait_for_scrape()
        yield prometheus
