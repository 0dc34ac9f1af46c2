"""Reads each replica's own history and accounting log, for the checker."""

import re
import time
from typing import Any, Optional

from harness import wait_until
from harness.protocol import status_of

from .checker import Answer, PastRun, Records, missing_records, wrong_records
from .site import PATIENCE_S, USER, Site

LINE = re.compile(r"^[^;]*;(\w);(\d+)\.", re.M)
FLAWS_SHOWN = 10


def read_pages(site: Site, host: str, verb: str, **query: Any) -> Optional[list[Any]]:
    """None while the replica is fetching what a snapshot skipped."""
    pages: list[Any] = []
    while not pages or pages[-1].more:
        query["after_index"] = pages[-1].through_index if pages else 0
        reply = site.ask(host, stale=True, history={verb: query})
        if not reply or status_of(reply) != "OK":
            return None
        pages.append(reply.history.page)
    return pages


def read_records(site: Site, host: str) -> Optional[Records]:
    runs = read_pages(site, host, "runs", user=USER)
    events = read_pages(site, host, "events", kind="config.applied")
    if runs is None or events is None:
        return None
    log = "".join(path.read_text() for path in site.data(host).glob("accounting/*"))
    return Records(
        [PastRun(run.job, run.attempt, run.exit_status,
                 (run.submitted_s, run.started_s or run.submitted_s, run.ended_s))
         for page in runs for run in page.runs],
        [(kind, int(job)) for kind, job in LINE.findall(log)],
        any(page.events for page in events))


def check_records(site: Site, answers: list[Answer]) -> None:
    """Every replica comes to have a true record of all that these answers told of."""
    missing: list[str] = []

    def is_whole(host: str) -> bool:
        if not (records := read_records(site, host)):
            missing[:] = ["it gives no history"]
            return False
        wrong = list(wrong_records(records, site.founded_s, time.time()))
        assert not wrong, "\n".join([f"on {host}:", *wrong[:FLAWS_SHOWN]])
        missing[:] = missing_records(answers, records)
        return not missing

    for host in site.replicas:
        try:
            wait_until(lambda: is_whole(host), f"the records of {host}", PATIENCE_S)
        except AssertionError as error:
            raise AssertionError("\n".join([str(error), *missing[:FLAWS_SHOWN]])) from None
