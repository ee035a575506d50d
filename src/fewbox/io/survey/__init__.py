"""A folder of LAS tiles as one survey, and the GIS layers that go with it."""

from importlib.util import find_spec

from fewbox.errors import FewboxError


def need_extra(what: object, *modules: str) -> None:
    if missing := [name for name in modules if find_spec(name) is None]:
        raise FewboxError(f'{what}: needs {missing[0]}; in a checkout of fewbox, run pip install ".[survey]"')
