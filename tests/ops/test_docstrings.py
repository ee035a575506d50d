import doctest
import sys

import pytest

from fewbox import Scan, ops
from fewbox.geometry.boxes import Boxes


@pytest.mark.parametrize("public", [Boxes, Scan, *(getattr(ops, name) for name in ops.__all__)])
def test_the_example_in_the_docstring_runs(public):
    names = dict(vars(sys.modules[public.__module__]))
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, public.__name__, None, 0)
    result = doctest.DocTestRunner().run(example)
    assert result.attempted and not result.failed
