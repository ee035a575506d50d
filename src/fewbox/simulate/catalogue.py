"""The forms that some settings allow, and their shapes."""

from collections import defaultdict
from difflib import get_close_matches
from functools import cache, lru_cache

from fewbox.errors import FewboxError
from fewbox.simulate.forms import (
    FORMS,
    HELD_OUT_KINDS,
    NAMED_KINDS,
    OUTDOOR_HELD_OUT_KINDS,
    OUTDOOR_PLACES,
    Form,
)
from fewbox.simulate.meshes.library import Mesh, open_library
from fewbox.simulate.meshes.naming import form_of
from fewbox.simulate.rng import Rng
from fewbox.simulate.settings import SimulationSettings
from fewbox.simulate.shape import Shape
from fewbox.simulate.sketch import Sketch

_TEST_EVERY = 5  # of a form's shapes, the last of every five is a test shape
_MOST_MESH_SHARE = 0.35
_FREQUENT = (*NAMED_KINDS[:10], "counter", "carton", "can", "thing")


class Catalogue:
    def __init__(self, settings: SimulationSettings) -> None:
        forms = {
            name: form
            for name, form in FORMS.items()
            if settings.outdoors or form.place not in OUTDOOR_PLACES
        }
        meshes = defaultdict(list)
        for mesh in open_library(settings.meshes) if settings.meshes else ():
            if form := form_of(mesh):
                forms.setdefault(form.name, form)
                meshes[form.name].append(mesh)
        self._split = settings.shapes
        self._meshes = {
            name: [found[i] for i in _split(len(found), self._split)] for name, found in meshes.items()
        }
        usable = [form for form in forms.values() if form.build or self._meshes[form.name]]
        known = {form.kind for form in usable}
        for kind in (*(settings.kinds or ()), *settings.featured):
            if kind not in known and any(form.kind == kind for form in FORMS.values()):
                raise FewboxError(f"{kind} is an outdoor kind; choose a setting such as street or outdoors")
            if kind not in known:
                near = get_close_matches(kind, sorted(known), 1)
                raise FewboxError(
                    f"the simulator has no kind {kind!r}" + (f"; did you mean {near[0]}?" if near else "")
                )
        held_out = {*HELD_OUT_KINDS, *OUTDOOR_HELD_OUT_KINDS}
        allowed = known - held_out if settings.kinds is None else set(settings.kinds)
        self.forms = {
            form.name: form
            for form in usable
            if form.kind in allowed or form.kind in settings.featured or form.place == "scenery"
        }
        self.places_of_kinds = {form.kind: form.place for form in self.forms.values()}
        self._by_places: dict[tuple[str, ...], list[str]] = {}

    def names(self, *places: str) -> list[str]:
        """The forms that go in any of `places`."""
        if places not in self._by_places:
            self._by_places[places] = [form.name for form in self.forms.values() if form.place in places]
        return self._by_places[places]

    def shape(self, form: Form, rng: Rng) -> Shape:
        meshes = self._meshes.get(form.name)
        if meshes and (not form.build or rng.chance(_mesh_share(meshes))):
            return _mesh_shape(rng.choice(meshes))
        # Shapes are built once and kept, so their number bounds both memory and the time spent building.
        count = 400 if form.kind in _FREQUENT else 20 if form.place == "any" else 50
        if form.name in ("car", "pedestrian"):
            count = 250
        return built_shape(form.name, rng.choice(_split(count, self._split)))


@lru_cache(maxsize=64)
def catalogue_for(settings: SimulationSettings) -> Catalogue:
    return Catalogue(settings)


def kind_names(settings: SimulationSettings = SimulationSettings()) -> tuple[str, ...]:  # noqa: B008
    """Every kind that `settings` allow, the named ones first."""
    kinds = {form.kind for form in catalogue_for(settings).forms.values() if form.place != "scenery"}
    return (*(kind for kind in NAMED_KINDS if kind in kinds), *sorted(kinds - set(NAMED_KINDS)))


@cache
def built_shape(name: str, variant: int) -> Shape:
    sketch, build = Sketch(f"{name} {variant}"), FORMS[name].build
    assert build is not None
    build(sketch)
    return sketch.shape()


def _mesh_share(meshes: list[Mesh]) -> float:
    """How often a form uses these meshes instead of a built shape."""
    if not meshes[0].group:  # a user's own meshes replace the built shapes
        return 1.0
    return min(len(meshes) / 30, _MOST_MESH_SHARE)


@cache
def _mesh_shape(mesh: Mesh) -> Shape:
    return mesh.shape()


@cache
def _split(count: int, split: str) -> list[int]:
    return [
        i for i in range(count) if split == "all" or (split == "test") == (i % _TEST_EVERY == _TEST_EVERY - 1)
    ]
