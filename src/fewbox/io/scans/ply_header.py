"""What a PLY file's header says of the rows that follow."""

from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

import numpy as np

from fewbox.io.reading import Refusal
from fewbox.io.scans.limits import check_count
from fewbox.io.scans.rows import check_not_text_mode, header_lines

_BYTE_ORDERS = {"ascii": "", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4"}
_TYPES |= {"float": "f4", "double": "f8", "float16": "f2", "float32": "f4", "float64": "f8"}
_TYPES |= {f"{name}{8 * size}": f"{name[0]}{size}" for name in ("int", "uint") for size in (1, 2, 4, 8)}


class Property(NamedTuple):
    name: str
    kind: np.dtype
    length: np.dtype | None = None  # of a list: the type of the count that comes before its values


@dataclass
class Element:
    name: str
    count: int
    properties: list[Property] = field(default_factory=list)

    @property
    def has_lists(self) -> bool:
        return any(one.length is not None for one in self.properties)

    @property
    def plural(self) -> str:
        return {"vertex": "points", "face": "faces"}.get(self.name, f"{self.name} rows")


@dataclass
class Header:
    text: bool
    elements: list[Element]  # those that have data
    notes: dict[str, str]  # the up axis and the units, where fewbox wrote them


def read_header(file: BinaryIO) -> Header:
    lines = header_lines(file)
    if next(lines, None) != ["ply"]:
        raise Refusal('not a PLY file: its first line is not "ply"')
    order, elements, notes = None, list[Element](), {}

    def kind(name: str) -> np.dtype:
        if name not in _TYPES:
            raise Refusal(f'its header has a property of the unknown type "{name}"')
        return np.dtype(order + _TYPES[name] if order else "f8")  # text often has more digits than its type

    for words in lines:
        match words:
            case ["format", name, *_] if name in _BYTE_ORDERS and order is None:
                order = _BYTE_ORDERS[name]
            case ["comment", "fewbox:", "z", "is", "up"]:
                notes["up"] = "z"
            case ["comment", "fewbox:", "units", *units]:
                notes["units"] = " ".join(units)
            case ["element", name, count] if count.isdecimal() and order is not None:
                check_count(int(count) if name == "vertex" else 0)
                elements.append(Element(name, int(count)))
            case ["property", "list", length, values, name] if elements:
                elements[-1].properties.append(Property(name, kind(values), kind(length)))
            case ["property", values, name] if elements:
                elements[-1].properties.append(Property(name, kind(values)))
            case ["end_header"]:
                break
            case ["format" | "element" | "property" | "end_header", *_]:
                raise Refusal(f'its header is damaged at or before "{" ".join(words)}"')
    else:
        raise Refusal("cut off: its header has no end_header line")
    if [element.name for element in elements].count("vertex") != 1:
        raise Refusal("its header must have one vertex element")
    if order:
        check_not_text_mode(file)
    return Header(not order, [one for one in elements if one.count and one.properties], notes)
