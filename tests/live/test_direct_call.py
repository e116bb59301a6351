"""After the first fill of a NumPy array, compiled code takes the calls of `fillgen.fill`."""

import functools
import inspect
import sys

import numpy
import pytest

from fillgen import FillError, fill

MASK = numpy.array([False, True, False])


@pytest.fixture
def array():
    return fill(numpy.ones(3), 0)


@pytest.mark.parametrize(
    "call",
    [
        lambda array: fill(array, 1, MASK),
        lambda array: fill(array, 1, None, [1], None, None),
        lambda array: fill(array, 1, stream=None, regions=[1], template=None),
        lambda array: fill(array, 1, None, template="cpu/openmp", regions=[1]),
        lambda array: fill(array, where=MASK, value=1),
        lambda array: fill(where=MASK, value=1, array=array),
        lambda array: fill(*[array, 1], **{"WHERE".lower(): MASK}),
        functools.partial(fill, value=1, where=MASK),
    ],
)
def test_each_way_to_pass_arguments(call, array):
    assert call(array) is array and array.tolist() == [0, 1, 0]


@pytest.mark.parametrize(
    ("more", "keywords", "cause"),
    [
        ((), {}, "missing 1 required"),
        ((1, MASK), {"where": MASK}, "multiple values for argument 'where'"),
        ((1,), {"value": 2}, "multiple values for argument 'value'"),
        ((1,), {"mask": MASK}, "unexpected keyword argument 'mask'"),
        ((1, *[None] * 5), {}, "7 were given"),
    ],
)
def test_wrong_arguments_get_pythons_own_message(more, keywords, cause, array):
    with pytest.raises(TypeError, match=cause):
        fill(array, *more, **keywords)
    assert not array.any()


def test_a_call_runs_no_python_and_keeps_no_reference(array):
    events, before = [], (sys.getrefcount(array), sys.getrefcount(MASK))
    fill(array, 1, where=MASK)
    sys.setprofile(lambda _frame, event, _argument: events.append(event))
    fill(array, 1, where=MASK)
    sys.setprofile(None)
    assert "call" not in events and (sys.getrefcount(array), sys.getrefcount(MASK)) == before


def test_types_in_turn(array):
    raw = bytearray(2)
    for value in (1, 2):
        assert fill(raw, value) == bytes([value] * 2) and (fill(array, value) == value).all()
        with pytest.raises(FillError, match="masked"):
            fill(numpy.ma.zeros(2), value)


def test_compiled_code_assumes_six_parameters_that_default_to_none():
    defaults = [each.default for each in inspect.signature(fill).parameters.values()]
    assert defaults[2:] == [None] * 4
