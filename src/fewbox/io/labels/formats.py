"""The list of label formats, and how one is chosen: by name, by file name or by content."""

from importlib import import_module
from pathlib import Path

from fewbox.common.atomic import check_suffix
from fewbox.errors import FewboxError
from fewbox.io.labels.base import LabelFile, LabelFormat
from fewbox.io.labels.labelcloud import project_encoding
from fewbox.io.reading import Refusal
from fewbox.io.settings import UNSTATED, FileSettings

# The first that recognises a file reads it. Supervisely has labelCloud's key "objects" too, so it is earlier.
_MODULES = (
    "native",
    "openlabel",
    "datumaro",
    "supervisely",
    "sustech",
    "labelcloud",
    "mmdet3d",
    "kitti",
    "table",
)

FORMATS: dict[str, LabelFormat] = {
    format.name: format for module in _MODULES for format in import_module(f"{__package__}.{module}").FORMATS
}
_BY_ALIAS = {alias: format for format in FORMATS.values() for alias in (format.name, *format.aliases)}


class NotLabels(Refusal):
    """Valid JSON of some other kind."""


def label_format(name: str) -> LabelFormat:
    plain = str(name).strip().lower().replace("_", "-").replace("centre", "center")
    if plain not in _BY_ALIAS:
        raise FewboxError(f"there is no label format {name!r}; there are {', '.join(sorted(FORMATS))}")
    return _BY_ALIAS[plain]


def format_to_write(path: Path, name: str | None) -> LabelFormat:
    """The format named, or else that of the file's suffix. The two must agree."""
    format = label_format(name or ("csv" if path.suffix.lower() == ".csv" else "fewbox"))
    check_suffix(path, f"the format {format.name}", format.label_suffix)
    return format


def recognise(file: LabelFile) -> LabelFormat:
    """The format that reads the file. Its reader works out which variant it is."""
    if format := next((format for format in FORMATS.values() if format.recognises(file)), None):
        return format
    if file.text is not None:
        return FORMATS["csv"]  # its reader says which headings are missing
    raise NotLabels(
        'not a label file: expected {"boxes": [...]} or one of the other formats that fewbox reads'
    )


def stated_format(path: Path, settings: FileSettings = UNSTATED) -> str | None:
    """The format that options, fewbox.toml or labelCloud's class list state for a label file."""
    if stated := settings.for_file(path).label_format:
        return label_format(stated).name
    return project_encoding(path.parent)
