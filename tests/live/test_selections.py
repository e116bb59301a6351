"""What `fillgen.fill` refuses of selections and lists, and their odd cases."""

import numpy
import pytest

import fillgen
from fillgen import FillError, at, between, tril, triu
from fillgen.runtime import cache


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        (numpy.ones(3, bool), r"shape \(3,\), which does not broadcast to the array's, \(3, 4\)"),
        (numpy.ones((1, 3, 4), bool), "does not broadcast"),
        (numpy.ones(4, "u1"), "must hold booleans, and not uint8"),
        (numpy.ma.ones(4, bool), "masked array"),
        ("triu(1)", "only a spec takes.*fillgen.triu"),
        ([0, 2], "Indices go in fillgen.at"),
        ({0}, "must be an array or a list"),
        (at([0, 3]), "the index 3 is outside axis 0, whose extent is 3"),
        (at(numpy.array([-5]), axis=-1), "the index -5 is outside axis 1"),
        (at([2**70]), "an index is far outside axis 0"),
        (at(numpy.array([2**64 - 1], "u8")), "outside axis 0"),
        (at([True, False]), "must hold integers"),
        (at([0.5]), "must hold integers, and not float64"),
        (at(numpy.array([0], ">i4")), "byte order"),
        (at([[0]]), "must have one"),
        (at([0, [1]]), "rows of equal length"),
        (at([0], axis=2), "the axis is 2, but the array has 2 axes"),
        (at([0], axis=None), "must be an integer"),
        (between(numpy.ones(4, int)), "does not broadcast to the axes of"),
        (between(0.5), "must hold integers"),
        (triu(1.5), "must be an integer"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refused_before_anything_is_written(where, cause):
    array = numpy.zeros((3, 4))
    with pytest.raises(FillError, match=cause):
        fillgen.fill(array, 1, where=where)
    assert not array.any()


def test_one_selection_and_two_axes_for_a_triangle():
    with pytest.raises(FillError, match="not both"):
        fillgen.fill(numpy.zeros(2), 1, where=True, regions=[0])
    with pytest.raises(FillError, match="two axes"):
        fillgen.fill(numpy.zeros(2), 1, where=triu())


def test_selection_that_overlaps_the_array_is_refused():
    flags, numbers = numpy.ones(9, bool), numpy.arange(9)
    for array, where in (
        (flags[1:], flags[:-1]),
        (numbers, at(numbers[:2])),
        (numbers[None], between(numbers[:1])),
    ):
        with pytest.raises(FillError, match="overlap"):
            fillgen.fill(array, 0, where=where)
    assert flags.all() and numbers[1:].all()


@pytest.mark.parametrize(
    ("where", "count"),
    [
        (triu(-(10**30)), 12),
        (tril(-(2**63)), 0),
        (tril(numpy.int8(0)), 6),
        (between(-(10**30), 10**30), 12),
        (between(numpy.uint8(1), [2, 3, 2**63 - 1]), 6),
        (between(-2, -1), 0),
        (at(1), 4),
        (at(range(0, 4, 2), axis=1), 6),
        (at(numpy.broadcast_to(2, 99)), 4),
        (at([]), 0),
        (True, 12),
        ([True, False, False, True], 6),
        (numpy.array([0, 2, 255, 0], "u1").view(bool), 6),
    ],
    ids=str,
)
def test_wild_and_unusual_forms(where, count):
    guarded = numpy.zeros((5, 6))
    assert fillgen.fill(guarded[1:-1, 1:-1], 1, where=where).sum() == guarded.sum() == count


def test_new_selections_compile_nothing():
    fillgen.fill(numpy.zeros(2), 1, where=between(1))
    before = cache.entries()
    fillgen.fill(numpy.zeros((3, 4, 5), "u1"), 1, where=between(numpy.ones(3, "i2"), axis=1))
    fillgen.fill([numpy.zeros((3, 4), "f2").T], 1, where=tril(-1))
    assert cache.entries() == before


def test_lists_that_are_empty_repeated_overlapping_and_mixed(need_module):
    array, raw, tensor = numpy.zeros(9, "i4"), bytearray(3), need_module("torch").zeros(2)
    assert fillgen.fill([], 1) == [] and fillgen.fill((), 1) == ()
    fillgen.fill((array[:4], raw, array[2:6], tensor, array[:4], array[:0]), 5)
    assert (array.tolist(), list(raw), tensor.tolist()) == ([5] * 6 + [0] * 3, [5] * 3, [5] * 2)


@pytest.mark.parametrize(
    ("bad", "options", "cause"),
    [
        (numpy.broadcast_to(0, 3), {}, "read-only"),
        (numpy.zeros(3, "u1"), {}, "uint8 cannot hold 300"),
        (numpy.ma.zeros(3), {}, "masked"),
        ([numpy.zeros(3)], {}, "one flat list"),
        (numpy.zeros(2), {"where": at([2])}, "outside axis 0"),
        (numpy.zeros(2), {"regions": iter([2])}, "outside axis 0"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_refused_array_is_named_and_none_is_written(bad, options, cause):
    sound = numpy.zeros((2, 3))
    with pytest.raises(FillError, match=f"array 2 of the list: .*{cause}"):
        fillgen.fill([*sound, bad], 300, **options)
    assert not sound.any()


def test_long_lists():
    rows, huge = numpy.zeros((100_000, 3), "f4"), numpy.zeros(2**22, "i2")
    fillgen.fill([*rows[:, 1:], huge[1:]], 2)
    assert (rows == (0, 2, 2)).all() and huge.sum() == 2 * huge.size - 2
    with pytest.raises(FillError, match="more than 1048576 arrays"):
        fillgen.fill([huge] * (2**20 + 1), 3)
