from pathlib import Path

import pytest

from fewbox.io.labels import FORMATS
from fewbox.io.names import match_names, match_table_names


@pytest.mark.parametrize(
    ("given", "scans", "wanted"),
    [
        ("Room", ["room"], "room"),
        ("room.ply", ["room"], "room"),
        ("room", ["room.ply"], "room.ply"),
        ("room.pcd", ["room.ply"], None),
        ("room", ["room.ply", "room.pcd"], None),
        ("cafe\u0301", ["caf\u00e9"], "caf\u00e9"),
    ],
)
def test_a_scan_is_named_with_or_without_its_suffix(given, scans, wanted):
    assert match_names([given], scans).get(given) == wanted


def test_a_table_may_name_one_folder_and_drop_leading_zeros():
    scans = {"room": Path("room.ply"), "000017": Path("000017.ply")}
    matched = match_table_names(["scans\\Room.ply", "17", "hall"], scans)
    assert matched == {"scans\\Room.ply": "room", "17": "000017"}
    assert not match_table_names(["a/room.ply", "b/room.ply"], scans)


@pytest.mark.parametrize("command", ["detect", "convert"])
def test_help_lists_every_label_format(run, command):
    assert set(run(command, "--help").out.partition("Label formats:")[2].split()) >= set(FORMATS)
