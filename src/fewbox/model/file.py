"""Submodels to and from one safetensors file. docs/architecture.md describes it."""

import hashlib
import json
import math
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, random
from torch.nn.functional import pad

from fewbox.common.atomic import atomic_write, check_writable
from fewbox.errors import FewboxError
from fewbox.geometry.ground import HEIGHTS, Band
from fewbox.io.reading import Refusal, reading
from fewbox.model.appearance import Appearance
from fewbox.model.class_shape import ClassShape
from fewbox.model.rejections import Rejection
from fewbox.model.submodel import INDOORS, OUTDOORS, Submodel
from fewbox.nn.box_head import EXTENTS
from fewbox.nn.build import build_network
from fewbox.nn.settings import NetworkSettings

FORMAT_VERSION = 2
BUNDLED_MODEL = Path(__file__).with_name("base.safetensors")
MOST_NEGATIVES = 1_000_000  # so that a damaged count cannot exhaust memory
_SINCE_FORMAT_2 = ("masks.", "voting.frontness.", "head.error.")


def check_model_path(path: Path) -> None:
    """Raises unless a model can be saved there with nothing lost but an earlier model."""
    check_writable(path)
    if path.exists() and path.stat().st_size:
        with suppress(SafetensorError, OSError), safe_open(path, "pt") as file:
            if (file.metadata() or {}).get("format") == "fewbox":
                return
        raise FewboxError(f"{path}: exists and is not a fewbox model; choose a name such as mine.safetensors")


def save_model(path: str | Path, submodels: Sequence[Submodel]) -> None:
    check_model_path(Path(path))
    tensors: dict[str, Tensor] = {}
    first_with: dict[tuple[str, bytes], int] = {}
    entries = []
    for number, submodel in enumerate(submodels):
        borrowed = {}
        for name, value in submodel.network.state_dict().items():
            value = value.detach().to("cpu", copy=True).contiguous()
            digest = hashlib.sha256(value.numpy().tobytes()).digest()
            if (owner := first_with.setdefault((name, digest), number)) == number:
                tensors[f"{number}/{name}"] = value.half() if _fits_half(value) else value
            else:
                borrowed[name] = owner
        entries.append(
            {
                "settings": asdict(submodel.network.settings),
                "classes": submodel.classes,
                "negatives": submodel.negative_count,
                "shown": submodel.shown,
                "scale": submodel.scale,
                "extent": submodel.extent,
                "clearance": submodel.band.clearance,
                "ceiling": submodel.band.ceiling if math.isfinite(submodel.band.ceiling) else None,
                "shapes": {name: shape._asdict() for name, shape in submodel.shapes.items()},
                "appearances": {name: one.to_json() for name, one in submodel.appearances.items()},
                "offsets": submodel.offsets,
                "rejections": submodel.rejections,
                "pretrained": submodel.pretrained,
                "taught_on": submodel.taught_on,
                "borrowed": borrowed,
            }
        )
    metadata = {"format": "fewbox", "format_version": str(FORMAT_VERSION), "lessons": json.dumps(entries)}
    metadata["checksum"] = _checksum(metadata["lessons"], tensors)
    with atomic_write(path) as file:
        file.write(save(tensors, metadata))


def _fits_half(value: Tensor) -> bool:
    return value.is_floating_point() and value.half().to(value.dtype).equal(value)


def load_model(path: str | Path) -> tuple[Submodel, ...]:
    with reading(path, "a fewbox model"):
        Path(path).open("rb").close()  # names a missing file or a folder better than safetensors does
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            if metadata.get("format") != "fewbox":
                raise Refusal("not a fewbox model")
            if (version := int(metadata["format_version"])) > FORMAT_VERSION:
                raise Refusal(f"saved by a newer fewbox (model format {version}); upgrade fewbox to open it")
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if version > 1 and metadata["checksum"] != _checksum(metadata["lessons"], tensors):
            raise Refusal("is damaged: its contents do not match their checksum; copy it again")
        entries = json.loads(metadata["lessons"])
        if not entries:
            raise ValueError("no network")
        return tuple(_read_submodel(tensors, number, entry, version) for number, entry in enumerate(entries))


def _checksum(submodels: str, tensors: dict[str, Tensor]) -> str:
    total = zlib.crc32(submodels.encode())
    for name in sorted(tensors):
        total = zlib.crc32(tensors[name].numpy().tobytes(), total)
    return f"{total:08x}"


def _read_submodel(tensors: dict[str, Tensor], number: int, entry: dict[str, Any], version: int) -> Submodel:
    # Format 1 gave each negative prototype a name with a line break in it.
    classes = tuple(name for name in entry["classes"] if version > 1 or "\n" not in name)
    shown, scale = tuple(entry["shown"]), float(entry["scale"])
    rows = len(entry["classes"]) + int(entry.get("negatives", 0))
    if not (set(shown) <= set(classes) and 0 < scale < math.inf and entry["extent"] in EXTENTS):
        raise ValueError("impossible settings")
    if (
        entry.get("pretrained") not in (None, INDOORS, OUTDOORS)
        or rows > len(entry["classes"]) + MOST_NEGATIVES
    ):
        raise ValueError("impossible settings")
    with random.fork_rng([]):  # the caller's random numbers are not ours to use up
        network = build_network(NetworkSettings(**entry["settings"]), rows)
    blank = network.state_dict()
    keys = {name: f"{entry['borrowed'].get(name, number)}/{name}" for name in blank}
    weights = {name: tensors[key] for name, key in keys.items() if key in tensors}
    if version == 1:
        entry, weights = _from_format_1(number, entry, weights, blank)
    if not all(math.isfinite(value.float().numpy().sum()) for value in weights.values()):
        raise ValueError("weights that are not finite")
    network.load_state_dict(weights)
    return Submodel(
        network.eval(),
        classes,
        shown,
        scale,
        entry["extent"],
        Band(float(entry["clearance"]), float(entry["ceiling"] or math.inf)),
        {name: ClassShape.from_json(shape) for name, shape in entry["shapes"].items()},
        {name: Appearance.from_json(one) for name, one in entry["appearances"].items()},
        {name: float(offset) for name, offset in entry["offsets"].items()},
        tuple(map(Rejection.from_json, entry["rejections"])),
        entry["pretrained"],
        tuple((float(unit), float(spacing)) for unit, spacing in entry["taught_on"]),
    )


def _from_format_1(
    number: int, entry: dict[str, Any], weights: dict[str, Tensor], blank: dict[str, Tensor]
) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """Format 1 had one height for input, and no fronts, errors or masks. What it lacks has no effect."""
    # It has no checksum, but no trained matrix has a row of zeros.
    if any(
        value.ndim == 2 and not value.any(1).all()
        for name, value in weights.items()
        if name.endswith("weight")
    ):
        raise Refusal("is damaged: some of its weights are zeros; copy it again")
    added = {name: value * 0 for name, value in blank.items() if name.startswith(_SINCE_FORMAT_2)}
    for name, value in weights.items():
        if name.endswith("stem.0.linear.weight"):
            added[name] = pad(value, (0, HEIGHTS - 1))
    fields: dict[str, Any] = {"clearance": 0, "ceiling": None, "shapes": {}, "appearances": {}, "offsets": {}}
    # The simulator's random assemblies mark a base model.
    pretrained = number == 0 and any(name.startswith("assembly_") for name in entry["classes"])
    return entry | fields | {
        "rejections": [],
        "pretrained": INDOORS if pretrained else None,
        "taught_on": [],
    }, weights | added
