import itertools
import random

import pytest

from fillgen import Fill


def offsets(start, axes):
    steps = ([index * stride for index in range(extent)] for extent, stride in axes)
    return {start + sum(each) for each in itertools.product(*steps)}


@pytest.mark.parametrize("seed", range(4))
def test_merging_keeps_the_set_of_elements(seed):
    draw = random.Random(seed)
    for _ in range(500):
        sizes = {name: draw.randint(1, 4) for name in "abc"} | {name: draw.randint(-6, 6) for name in "st"}
        rank = draw.randint(0, 4)
        shape = draw.choices([1, 2, 3, 4, "a", "b", "c"], k=rank)
        strides = draw.choices([0, 1, 1, -1, 2, 3, -4, 6, 12, "a", "b", "s", "t"], k=rank)
        layout = Fill(shape=shape, strides=strides).layout

        def number(expression, sizes=sizes):
            return eval(str(expression), {}, sizes)

        merged = [(layout.row, 1), *((axis.extent, axis.stride) for axis in layout.axes)]
        given = zip(map(number, shape), map(number, strides), strict=True)
        assert offsets(number(layout.offset), [map(number, axis) for axis in merged]) == offsets(0, given)


@pytest.mark.parametrize(
    ("shape", "strides", "row"),
    [
        ("a,b,c", None, "a * b * c"),
        ("rows,cols", "1,rows", "cols * rows"),
        ((4, 1, 5), (-5, 99, 1), "20"),
        ("n,7", "1,0", "n"),
        ((10**6, 10**6), (1, 1), "1999999"),
        ((), None, "1"),
    ],
)
def test_dense_in_disguise(shape, strides, row):
    layout = Fill(shape=shape, strides=strides).layout
    assert (layout.dense, str(layout.row)) == (True, row)
