"""Runs the calls to the service on threads, so that a request can stop waiting at its deadline."""

import asyncio
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from ._service import ServiceError

REFRESH_TIMEOUT = 2.0
RETRY_INTERVAL = 2.0
POLL_INTERVAL = 2.0
POLL_MAX_AGE = 4.5
PARALLEL_CALLS = 64

T = TypeVar("T")
Attempt = Future[ServiceError | None]


class Surroundings(NamedTuple):
    clock: Callable[[], float]
    report: Callable[[Exception], None]


@dataclass(frozen=True)
class Pending(Generic[T]):
    """Work on another thread, and the monotonic time until which a request waits for it."""

    future: Future[T | ServiceError]
    deadline: float

    def wait(self) -> None:
        wait([self.future], self.deadline - time.monotonic())

    async def wait_async(self) -> None:
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(asyncio.wrap_future(self.future), self.deadline - time.monotonic())

    def result(self) -> T:
        """Call this after waiting. The work returns a ServiceError and does not raise it, since many may wait."""
        self.future.cancel()
        if self.future.cancelled() or not self.future.done():
            raise ServiceError("The service did not answer in time.")
        result = self.future.result()
        if isinstance(result, ServiceError):
            raise ServiceError(*result.args)
        return result


def _attempt(work: Callable[[], T]) -> T | ServiceError:
    try:
        return work()
    except ServiceError as error:
        return error
    except Exception as error:
        return ServiceError(f"The service's reply cannot be read: {error!r}. Check the URLs.")


class Workers:
    """A pool of threads that starts afresh in a forked process."""

    def __init__(self) -> None:
        self._pools: dict[int, ThreadPoolExecutor] = {}

    def submit(self, work: Callable[[], T], timeout: float) -> Pending[T]:
        pid = os.getpid()
        if pid not in self._pools:
            self._pools.setdefault(pid, ThreadPoolExecutor(PARALLEL_CALLS, "hallmark"))
        return Pending(self._pools[pid].submit(_attempt, work), time.monotonic() + timeout)

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.shutdown(wait=False)


class Refresher:
    """Calls `load` at an interval, from its first use in each process.

    A serverless platform freezes the thread between requests. So a request that finds no recent attempt waits for one.
    A failed attempt counts too, which keeps requests from waiting for a service that is down.
    """

    def __init__(
        self,
        load: Callable[[], None],
        interval: float,
        max_age: float,
        surroundings: Surroundings,
    ) -> None:
        self._load = load
        self._interval = interval
        self._max_age = max_age
        self._clock, self._report = surroundings
        self._loops: dict[int, _Loop] = {}
        self._attempted_at = float("-inf")
        self._overdue: Pending[None] | None = None
        self.has_failed = False

    def if_overdue(self) -> Pending[None] | None:
        if os.getpid() not in self._loops:
            self._overdue = self.now()
        if abs(self._clock() - self._attempted_at) <= self._max_age:
            return None
        pending = self._overdue
        if pending is None or pending.future.done():
            pending = self._overdue = self.now()
        return pending

    def now(self) -> Pending[None]:
        """Asks for an attempt that begins after this call."""
        loop = self._loops.setdefault(os.getpid(), _Loop(self._refresh))
        return Pending(loop.wake(), time.monotonic() + REFRESH_TIMEOUT)

    def close(self) -> None:
        if loop := self._loops.pop(os.getpid(), None):
            loop.stop()

    def _refresh(self, done: Attempt) -> float:
        began = self._clock()
        error = _attempt(self._load)
        self._attempted_at = began
        self.has_failed = error is not None
        if isinstance(error, ServiceError):
            self._report(error)
        done.set_result(error)
        return RETRY_INTERVAL if self.has_failed else self._interval


class _Loop:
    """A thread that calls `run` when it is woken, and again after the interval that `run` returns."""

    def __init__(self, run: Callable[[Attempt], float]) -> None:
        self._run = run
        self._condition = threading.Condition()
        self._requested: Attempt | None = None
        self._is_stopped = False
        self._thread = threading.Thread(target=self._repeat, name="hallmark", daemon=True)

    def wake(self) -> Attempt:
        with self._condition:
            if self._requested is None:
                self._requested = Future()
                # Requests share this future, so one that gives up must not cancel it.
                self._requested.set_running_or_notify_cancel()
            if self._thread.ident is None:
                self._thread.start()
            self._condition.notify()
            return self._requested

    def stop(self) -> None:
        with self._condition:
            self._is_stopped = True
            self._condition.notify()

    def _repeat(self) -> None:
        due = 0.0
        while True:
            with self._condition:
                self._condition.wait_for(lambda: self._requested or self._is_stopped, due - time.monotonic())
                if self._is_stopped:
                    return
                done, self._requested = self._requested or Future(), None
            began = time.monotonic()
            due = began + self._run(done)
