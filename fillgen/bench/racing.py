"""Times contenders in turn."""

import random
import statistics
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from fillgen.bench import frameworks
from fillgen.bench.cases import Case
from fillgen.bench.harness import Work
from fillgen.bench.workloads import Workload

OURS = "fillgen"
Clock = Callable[[Work, int], float]
_ROUNDS = 9
_SAMPLE_SECONDS = 1e-3
_SLOW_SECONDS = 0.05  # a fill this slow is steady, and gets three rounds


@dataclass(frozen=True)
class Result:
    """Rates are in GB/s of the view's bytes."""

    case: Case | Workload
    ours: float | None  # None if its result was wrong, or it could not run
    peers: Mapping[str, float]
    limits: Mapping[str, float]  # plain ways to write as many adjacent bytes
    wrong: Sequence[str]  # contenders that wrote the wrong bytes, and so were not timed

    @property
    def ratio(self) -> float | None:
        return self.ours / max(self.peers.values()) if self.ours and self.peers else None

    @property
    def framework_ratio(self) -> float | None:
        """Against the peers that take any view, as memset and C++ libraries do not."""
        rates = [rate for name, rate in self.peers.items() if name in frameworks.NAMES]
        return self.ours / max(rates) if self.ours and rates else None

    @property
    def share(self) -> float | None:
        return self.ours / max(self.limits.values()) if self.ours and self.limits else None


def wall_clock(wait: Callable[[], object]) -> Clock:
    """The host's time for the work, until `wait` says that the target has finished it."""

    def clock(work: Work, times: int) -> float:
        wait()
        start = time.perf_counter()
        work(times)
        wait()
        return time.perf_counter() - start

    return clock


def race(
    case: Case | Workload,
    fills: Mapping[str, Work],
    limits: Mapping[str, Work],
    limit_bytes: int,
    wrong: list[str],
    clock: Clock,
) -> Result:
    seconds = _median_seconds(
        [*fills.values(), *limits.values()], clock, singly=isinstance(case, Case) and case.fresh_pages
    )
    rates = {name: case.view_bytes / next(seconds) / 1e9 for name in fills}
    limit_rates = {name: limit_bytes / next(seconds) / 1e9 for name in limits}
    return Result(case, rates.pop(OURS, None), rates, limit_rates, wrong)


def _median_seconds(contenders: Sequence[Work], clock: Clock, singly: bool) -> Iterator[float]:
    """Of one fill, for each contender."""

    def calibrate(work: Work) -> int:
        times = 1
        while not singly and clock(work, times) < _SAMPLE_SECONDS:
            times *= 4
        return times

    repeats = [calibrate(work) for work in contenders]
    samples: list[list[float]] = [[] for _ in contenders]
    turns, draw = list(zip(contenders, repeats, samples, strict=True)), random.Random(0)
    for _ in range(_ROUNDS):
        draw.shuffle(turns)  # a cache takes several fills to recover from the contender before
        for work, times, taken in turns:
            if len(taken) >= 3 and min(taken) > _SLOW_SECONDS:
                continue
            work(1)  # leaves caches and threads as this contender, not the last one, has them
            taken.append(clock(work, times) / times)
    return map(statistics.median, samples)
