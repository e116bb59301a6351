"""Results as a table and as plain data."""

import statistics
from collections.abc import Sequence
from typing import Any

from tabulate import tabulate

from fillgen.bench.racing import OURS, Result


def as_data(results: Sequence[Result]) -> dict[str, Any]:
    cases = [
        {
            "suite": result.case.suite,
            "case": result.case.name,
            "bytes": result.case.view_bytes,
            OURS: result.ours,
            "peers": result.peers,
            "limits": result.limits,
            "ratio": result.ratio,
            "share_of_limit": result.share,
            "wrong": result.wrong,
        }
        for result in results
    ]
    return {"unit": "GB/s", "cases": cases, "suites": _suites(results)}


def as_text(results: Sequence[Result]) -> str:
    peers = list(dict.fromkeys(name for result in results for name in result.peers))
    rows = [
        [
            result.case.suite,
            result.case.name,
            *map(_rate, (result.ours, *map(result.peers.get, peers))),
            result.ours and f"{result.case.view_bytes / result.ours / 1e3:.2f}",
            result.ratio and f"{result.ratio:.2f}x",
            result.share and f"{result.share:.0%}",
        ]
        for result in results
    ]
    headers = ["suite", "case (GB/s)", OURS, *peers, f"{OURS} us", "vs best", "of limit"]
    alignment = ["left"] * 2 + ["right"] * (len(headers) - 2)
    table = tabulate(rows, headers, missingval="-", disable_numparse=True, colalign=alignment)
    summary = [[name, *suite.values()] for name, suite in _suites(results).items()]
    titles = ["suite", "vs best, geometric mean", "worst", "vs best framework, geometric mean"]
    lines = [table, "", tabulate(summary, titles, floatfmt=".3f", missingval="-")]
    lines += [f"WRONG RESULT, not timed: {name} on {r.case.name}" for r in results for name in r.wrong]
    return "\n".join(lines)


def _rate(rate: float | None) -> str | None:
    return None if rate is None else f"{rate:.{0 if rate >= 100 else 1 if rate >= 1 else 2}f}"


def _suites(results: Sequence[Result]) -> dict[str, dict[str, float | None]]:
    suites = {}
    for name in dict.fromkeys(result.case.suite for result in results):
        members = [result for result in results if result.case.suite == name]
        ratios = [result.ratio for result in members if result.ratio]
        suites[name] = {
            "geometric_mean": _mean(ratios),
            "worst": min(ratios, default=None),
            "geometric_mean_of_frameworks": _mean([r.framework_ratio for r in members if r.framework_ratio]),
        }
    return suites


def _mean(ratios: Sequence[float]) -> float | None:
    return statistics.geometric_mean(ratios) if ratios else None
