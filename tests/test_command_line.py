import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("words", "named"),
    [
        (["detekt"], "detekt"),
        (["detect", "scan.ply"], "--out"),
        (["simulate", "rooms", "--scenes", "many"], "--scenes"),
        (["check", "scan.ply", "--upp", "z"], "--upp"),
    ],
)
def test_a_slip_gets_one_line_that_names_it(tmp_path, words, named):
    ended = subprocess.run(
        [sys.executable, "-m", "fewbox", *words], capture_output=True, text=True, cwd=tmp_path
    )
    assert (ended.returncode, ended.stdout) == (2, "")
    assert len(ended.stderr.splitlines()) == 1 and named in ended.stderr
