"""The key by which a JSON file says that its boxes are detections, wherever it is copied to.

It holds a checksum of the boxes' values. So it stops matching when a person changes one, but not when an
editor indents the file or ends its lines in another way.
"""

import hashlib
import json
from typing import Any

KEY = "unreviewed"


def mark(entries: Any, reviewed: bool) -> dict[str, str]:
    return {} if reviewed else {KEY: _checksum(entries)}


def is_reviewed(holder: dict[str, Any], entries: Any) -> bool:
    return KEY not in holder or holder[KEY] != _checksum(entries)


def _checksum(entries: Any) -> str:
    # JavaScript saves 1.0 as 1, and -0.0 as 0.
    values = json.loads(json.dumps(entries), parse_int=float, parse_float=lambda text: float(text) + 0.0)
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()[:16]
