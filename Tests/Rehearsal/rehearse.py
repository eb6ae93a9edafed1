"""Follows docs/guides/rollout.md under load. Its argument is the path of hallmark."""

import shutil
import sys
import tempfile
import threading
import time
from pathlib import Path

from checks import Phase, StepRun, matching
from guide import Failure, Guide
from phones import Phone, enrol
from traffic import KINDS, PROXIES, Request, Traffic

SETUP = ["1. Start two replicas", "2. Put the proxies in front of the API"]
PHASES = [
    Phase("3. Observe", percent=0),
    Phase("4. Enforce for 10% of clients", percent=10),
    Phase("5. Enforce for all", percent=100),
    Phase("6. Restart the replicas in turn", percent=100, enough_meanwhile=20),
    Phase("7. Rotate the signing key", percent=100, enough_meanwhile=10, signing_keys=2),
    Phase("8. Hang the database for a minute", percent=100, enough_meanwhile=150, signing_keys=2, hangs_database=True),
    Phase("9. Roll the policy back", percent=10, signing_keys=2),
]
# This limit only ends a wait for requests that will never come.
PATIENCE_SECONDS = 60


def renewal_faults(run: StepRun, traffic: Traffic) -> list[str]:
    """Renewals must fail while the database hangs, which shows that it did, and at no other time."""
    failed = [began for began, ended, granted in traffic.renewals if not granted and ended > run.began]
    if not run.phase.hangs_database:
        return [f"{len(failed)} renewals failed"] if failed else []
    if not failed:
        return ["no renewal failed, so the database did not hang"]
    return ["a renewal failed after the database was back"] if max(failed) > run.ended else []


def shortfalls(run: StepRun, traffic: Traffic) -> list[str]:
    has_renewed = any(granted and began > run.ended for began, _, granted in traffic.renewals)
    return run.shortfalls(traffic.requests[:]) + ([] if has_renewed else ["no phone renewed"])


def report(run: StepRun, requests: list[Request]) -> None:
    for proxy in PROXIES:
        counts = ", ".join(f"{len(matching(requests, proxy, kind))} {kind}" for kind in KINDS)
        slowest = max((request.ended - request.began for request in requests if request.proxy == proxy), default=0)
        share = run.refused_percent(requests, proxy)
        print(f"   {proxy}: {counts}. It refused {share:.0f}% of forgers. The slowest request took {slowest:.2f} s.")


def run_phases(guide: Guide, traffic: Traffic, to_revoke: list[Phone], latecomer: Phone) -> list[str]:
    faults = []
    judged = 0
    percent = 0
    for phase, phone in zip(PHASES, to_revoke, strict=True):
        print(phase.title)
        phone.revoke(guide)
        if phase.hangs_database:
            # No replica has this phone in memory.
            threading.Timer(10, traffic.phones.append, [latecomer]).start()
        began = time.monotonic()
        guide.run_step(phase.title)
        run = StepRun(phase, percent, began, time.monotonic())
        while shortfalls(run, traffic) and time.monotonic() < run.ended + PATIENCE_SECONDS:
            time.sleep(0.25)
        if phase is PHASES[-1]:
            traffic.stop()

        requests = traffic.requests[judged:]
        judged += len(requests)
        percent = phase.percent
        report(run, requests)
        found = run.wrong_outcomes(requests) + run.wrong_shares(requests) + run.gaps(requests)
        found += shortfalls(run, traffic) + renewal_faults(run, traffic)
        for fault in found:
            print(f"   FAILED: {fault}")
        faults += found
    return faults


def rehearse(guide: Guide) -> None:
    if list(guide.steps) != SETUP + [phase.title for phase in PHASES]:
        raise Failure(f"The guide's steps are not the rehearsal's: {list(guide.steps)}")
    for title in SETUP:
        print(title)
        guide.run_step(title)
    to_revoke = enrol(guide, "revoked", len(PHASES))
    [latecomer] = enrol(guide, "late", 1)
    # A phone that never renews keeps a token of the first signing key.
    traffic = Traffic(guide, phones=to_revoke + enrol(guide, "idle", 2), renewing=enrol(guide, "renewing", 3))
    try:
        faults = run_phases(guide, traffic, to_revoke, latecomer)
    finally:
        traffic.stop()
    if faults:
        raise Failure(f"{len(faults)} checks failed.")


def main() -> None:
    sys.stdout.reconfigure(line_buffering=True)
    began = time.monotonic()
    folder = Path(tempfile.mkdtemp(prefix="hallmark-rehearsal-"))
    guide = Guide(Path(sys.argv[1]).resolve(), folder)
    try:
        rehearse(guide)
    except Failure as failure:
        sys.exit(f"{failure}\nThe rehearsal failed. The servers' logs are in {folder}.")
    finally:
        guide.close()
    shutil.rmtree(folder)
    print(f"The rehearsal passed, in {time.monotonic() - began:.0f} seconds.")


if __name__ == "__main__":
    main()
