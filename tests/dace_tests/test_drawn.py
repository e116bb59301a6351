import drawn_programs
import pytest


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 5, 6, 175, 7125])
def test_right_wherever_dace_alone_is(seed, tmp_path):
    assert "right" in drawn_programs.check(seed, tmp_path)
