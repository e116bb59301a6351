"""After the first fill of a plain array, compiled code takes the calls of `fillgen.fill`."""

import functools
import inspect
import subprocess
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


WRAPPED = """
import functools, numpy
from unittest import mock
from fillgen.runtime import call

original, spy = call.fill, mock.Mock(wraps=call.fill)
def by_name(array, value, where=None, regions=None, template=None, stream=None):
    return spy(array, value)
call.fill = {wrapper}
{more}
assert [call.fill(numpy.zeros(2), value).sum() for value in (1, 2, 3)] == [2, 4, 6] and spy.call_count == 3
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wrapper", "at_import"),
    [
        ("by_name", False),
        ("spy", True),
        ("lambda *given: spy(*given)", True),
        ("functools.wraps(original)(by_name)", True),
    ],
)
def test_a_wrapper_from_before_the_first_fill_keeps_its_calls(wrapper, at_import):
    script = WRAPPED.format(wrapper=wrapper, more="call._own_fill = call.fill" * at_import)
    subprocess.run([sys.executable, "-c", script], check=True)


def test_compiled_code_assumes_six_parameters_that_default_to_none():
    defaults = [each.default for each in inspect.signature(fill).parameters.values()]
    assert defaults[2:] == [None] * 4
