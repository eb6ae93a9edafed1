import time
from collections.abc import Awaitable, Callable, Iterable
from typing import Protocol

from ._checker import Checker, Steps
from ._request import BodyAlreadyRead, Request
from ._settings import Settings
from ._verdict import Refusal, Verdict


class Checks(Protocol):
    def steps(self, name: str, request: Request) -> Steps: ...
    def refresh(self) -> None: ...
    def close(self) -> None: ...


class Hallmark:
    """Checks requests for one service. Make one, and share it. It makes no call until it is first used.

    Args:
        url: The service's public URL.
        apps: The App IDs that may pass.
        private_url: The service's private listener. Without it, only the guard named `token` is available, and
            revocations are not seen.
        key: A backend key, for the private listener.
        test_root: Whether the service runs under `--test-root`.
        observe_by_default: Guards that only observe until the service has listed their modes.
        ask_service: Guards whose tokens go to the service too, which then counts them and applies its policy.
        max_staleness: With revocations older than this many seconds, tokens go to the service too.
        max_body: The size in bytes of the largest body that a proof or an assertion may sign.
        timeout: The seconds for which a request waits for the service's verdict.
    """

    def __init__(
        self,
        url: str,
        *,
        apps: Iterable[str],
        private_url: str | None = None,
        key: str | None = None,
        test_root: bool = False,
        observe_by_default: Iterable[str] = (),
        ask_service: Iterable[str] = (),
        max_staleness: float | None = None,
        max_body: int = 1024 * 1024,
        timeout: float = 3,
    ) -> None:
        self._settings = Settings(
            url=url.strip(),
            apps=_names("apps", apps),
            private_url=private_url and private_url.strip(),
            key=key and key.strip(),
            test_root=test_root,
            observe_by_default=_names("observe_by_default", observe_by_default),
            ask_service=_names("ask_service", ask_service),
            max_staleness=max_staleness,
            max_body=max_body,
            timeout=timeout,
        )
        self._checker: Checks = Checker(self._settings, time.time)

    def check(self, guard: str, request: Request, read_body: Callable[[int], bytes]) -> Verdict:
        """Checks a request in any framework, and raises a `Refusal` that the guard enforces.

        `read_body` is called only for a signed request. It returns the bytes that the handler will get, and may stop
        once it has more than the given limit.
        """
        steps = self._checker.steps(guard, request)
        try:
            step = next(steps)
            while True:
                body = None
                try:
                    if isinstance(step, int):
                        body = read_body(step)
                    else:
                        step.wait()
                except (BodyAlreadyRead, Refusal) as fault:
                    step = steps.throw(fault)
                else:
                    step = steps.send(body)
        except StopIteration as end:
            verdict: Verdict = end.value
            return verdict

    async def check_async(self, guard: str, request: Request, read_body: Callable[[int], Awaitable[bytes]]) -> Verdict:
        """The same as `check`, for asyncio. It never blocks the event loop."""
        steps = self._checker.steps(guard, request)
        try:
            step = next(steps)
            while True:
                body = None
                try:
                    if isinstance(step, int):
                        body = await read_body(step)
                    else:
                        await step.wait_async()
                except (BodyAlreadyRead, Refusal) as fault:
                    step = steps.throw(fault)
                else:
                    step = steps.send(body)
        except StopIteration as end:
            verdict: Verdict = end.value
            return verdict

    def refresh(self) -> None:
        """Loads the keys, guards and revocations now, and raises `ServiceError` if it cannot. This blocks."""
        self._checker.refresh()

    def close(self) -> None:
        """Ends the background threads. A later check starts them again."""
        self._checker.close()


def _names(setting: str, names: Iterable[str]) -> tuple[str, ...]:
    if isinstance(names, str):
        raise ValueError(f"{setting} must be a list, not one string.")
    return tuple(name.strip() for name in names)
