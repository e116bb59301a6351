"""Checks each contender's result, then times all of them in turn."""

from collections.abc import Callable, Mapping, Sequence

import numpy

from fillgen.bench import frameworks, through_fill
from fillgen.bench.cases import GUARD, Case
from fillgen.bench.harness import Call, Harness, Work
from fillgen.bench.racing import OURS, Result, race, wall_clock
from fillgen.errors import FillError
from fillgen.spec.layout import merged_layout
from fillgen.spec.reference import blank_for


class Bench:
    """Holds the buffer that contenders fill and the one with the right result."""

    def __init__(self, harness: Harness, cases: Sequence[Case]) -> None:
        self._harness, self._programs = harness, None
        self._size = size = max(case.placement.buffer_bytes for case in cases)
        self._actual, self._expected = harness.allocate(size), harness.allocate(size)
        if not (self._actual and self._expected):
            raise FillError(f"cannot allocate 2 buffers of {size} bytes. Choose smaller cases with --match.")
        self._staging = numpy.empty(size, numpy.uint8)
        if in_dace := [case for case in cases if case.dace]:
            from fillgen.bench.through_dace import Programs

            self._programs = Programs(in_dace, on_gpu=harness.settings.memory != "host")

    def close(self) -> None:
        if self._programs:
            self._programs.close()
        self._harness.release(self._actual, self._size)
        self._harness.release(self._expected, self._size)

    def measure(self, case: Case) -> Result:
        call = self._call(case, case.placement.offset, case.view_bytes, case.pattern)
        self._expect_view(case)
        if case.live:
            return self._measure_live(case)
        if case.dace:
            return self._measure_in_dace(case, call)
        fills, wrong = self._verified(self._fills(case, call), case)

        # A limit writes a byte that is zero only if the value is: some memories are faster at zeros.
        byte, adjacent = max(case.pattern), max(case.view_bytes // 16 * 16, 16)
        adjacent = min(adjacent, case.placement.buffer_bytes - 2 * GUARD)
        self._harness.set(self._expected, blank_for(case.pattern), case.placement.buffer_bytes)
        self._harness.set(self._expected + GUARD, byte, adjacent)
        plain = self._harness.declared(
            self._harness.settings.limits, self._call(case, GUARD, adjacent, bytes([byte])), case.template
        )
        limits, wrong_limits = self._verified(plain, case)

        def on_targets_clock(work: Work, times: int) -> float:
            self._harness.start(call)
            work(times)
            return float(self._harness.stop())

        return race(case, fills, limits, adjacent, wrong + wrong_limits, on_targets_clock)

    def _measure_in_dace(self, case: Case, call: Call) -> Result:
        """The limit is the same fill outside DaCe. Like a DaCe program, it waits for its work."""
        assert self._programs
        function = self._harness.contender(f"run_{case.spec.name}", call)

        def outside(times: int) -> None:
            for _ in range(times):
                function(1)
                self._harness.wait()

        programs = {
            name: self._programs.load(case, name == OURS, self._actual + GUARD) for name in (OURS, "DaCe")
        }
        fills, wrong = self._verified(programs, case)
        limits, wrong_limits = self._verified({"outside DaCe": outside}, case)
        return race(
            case, fills, limits, case.view_bytes, wrong + wrong_limits, wall_clock(self._harness.wait)
        )

    def _measure_live(self, case: Case) -> Result:
        """Whole Python calls, back to back, and then the wait for the last."""
        if case.fresh_pages:
            makers = through_fill.on_a_new_array(case, OURS)
            wrong = [name for name, make in makers.items() if not (make() == case.value).all()]
            fills: dict[str, Work] = {name: _once(make) for name, make in makers.items() if name not in wrong}
        else:
            fills, wrong = self._verified(through_fill.on_a_view(case, self._buffer(), OURS), case)
        return race(case, fills, {}, 0, wrong, wall_clock(self._harness.wait))

    def _buffer(self) -> frameworks.Buffer:
        return frameworks.Buffer(
            self._harness.settings.memory, self._actual, self._size, self._harness.stream
        )

    def _fills(self, case: Case, call: Call) -> dict[str, Work]:
        harness = self._harness
        ours = harness.contender(f"run_{case.spec.name}", call)
        return {
            OURS: ours,
            **harness.declared(harness.settings.peers, call, case.template),
            **frameworks.peers_for(case, self._buffer()),
        }

    def _call(self, case: Case, offset: int, size: int, pattern: bytes) -> Call:
        layout, element_bytes = merged_layout(case.placement.shape, case.placement.strides), case.element.size
        rows, pitch = (layout.axes[0].extent.factor, layout.axes[0].stride.factor) if layout.axes else (1, 0)
        return Call(
            self._actual + offset,
            case.sizes,
            pattern,
            bytes=size,
            element_bytes=len(pattern),
            rank=len(case.array_shape),
            dense=case.dense,
            rows=rows if len(layout.axes) <= 1 else 0,
            row_bytes=layout.row.factor * element_bytes,
            pitch=pitch * element_bytes,
            first_row=(layout.offset.known or 0) * element_bytes,
            uniform=len(set(pattern)) == 1,
            read_after=case.read_after,
            fresh_pages=case.fresh_pages,
        )

    def _expect_view(self, case: Case) -> None:
        place = case.placement
        expected = place.expect(self._staging[: place.buffer_bytes], blank_for(case.pattern), case.pattern)
        self._harness.upload(self._expected, expected.ctypes.data, place.buffer_bytes)

    def _verified(self, contenders: Mapping[str, Work], case: Case) -> tuple[dict[str, Work], list[str]]:
        """The contenders that serve the case and are right, and the names of those that are wrong."""
        right, wrong, size = {}, [], case.placement.buffer_bytes
        for name, work in contenders.items():
            self._harness.wait()
            self._harness.set(self._actual, blank_for(case.pattern), size)
            if work(1) is False:
                continue
            if self._harness.equal(self._actual, self._expected, size):
                right[name] = work
            else:
                wrong.append(name)
        return right, wrong


def _once(make: Callable[[], object]) -> Work:
    return lambda _times: make()
