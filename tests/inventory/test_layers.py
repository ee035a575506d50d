import csv
import json
import shutil
import subprocess

import ezdxf
import numpy as np
import pyogrio
import pytest
import shapely
from pyproj import CRS, Transformer

from accuracy.surveys import UTM, write_layer
from fewbox import Detector, FewboxError
from fewbox.common.progress import silent
from fewbox.geometry.boxes import Boxes
from fewbox.io.survey.systems import System
from fewbox.teaching import read_support_set
from fewbox.workflows.inventory.objects import Inventory
from fewbox.workflows.inventory.output import save_inventory

NAMES = ["=lamp/post", "Föhre"]


def inventory(feet, crs=UTM, units="m"):
    rows = [[x, y, z + 3, 0.8, 0.6, 6, np.radians(30)] for x, y, z in feet]
    boxes = Boxes.from_rows(rows, NAMES[: len(feet)], [0.9] * len(feet))
    sources = np.array(["a.laz"] * len(feet), object)
    return Inventory(boxes, feet, np.full(len(feet), 200), sources, System(crs and CRS(crs), units), [])


@pytest.mark.parametrize(("code", "units"), [(32633, "m"), (2263, "ft")])
def test_geopackage(street, tmp_path, code, units):
    feet = street[2][:2]
    save_inventory(path := tmp_path / "o.gpkg", inventory(feet, code, units))
    meta, _, geometry, values = pyogrio.raw.read(path, layer="objects")
    columns = dict(zip(meta["fields"], values, strict=True))
    assert meta["crs"] == f"EPSG:{code}" and list(columns["class"]) == NAMES and list(columns["id"]) == [1, 2]
    assert (columns["heading"][0], columns["height"][0], columns["points"][0]) == (60, 6, 200)
    assert np.abs(shapely.get_coordinates(shapely.from_wkb(geometry), include_z=True) - feet).max() < 1e-3
    footprints = shapely.from_wkb(pyogrio.raw.read(path, layer="footprints")[2])
    np.testing.assert_allclose(shapely.area(footprints), 0.48, atol=0.01)
    if shutil.which("ogrinfo"):
        said = subprocess.run(["ogrinfo", "-so", path, "objects"], capture_output=True, text=True, check=True)
        assert f'ID["EPSG",{code}]]' in said.stdout and "3D Point" in said.stdout and not said.stderr


def test_geojson_is_in_wgs_84(tmp_path):
    save_inventory(tmp_path / "o.geojson", inventory(np.array([[500_000.0, 0, 7]])))
    written = json.loads((tmp_path / "o.geojson").read_text("utf-8"))
    (feature,) = written["features"]
    assert "crs" not in written and feature["geometry"]["coordinates"] == pytest.approx([15, 0])
    assert feature["properties"]["z"] == 7


def test_csv_keeps_text_as_text(street, tmp_path):
    save_inventory(tmp_path / "o.csv", inventory(street[2][:2]))
    first, second = csv.DictReader((tmp_path / "o.csv").read_text("utf-8-sig").splitlines())
    assert (first["class"], second["class"], first["y"]) == ("'=lamp/post", "Föhre", "5300224.0")
    assert shapely.from_wkt(first["footprint"]).area == pytest.approx(0.48, abs=0.01)


def test_dxf(street, tmp_path):
    save_inventory(tmp_path / "o.dxf", inventory(street[2][:2], 2263, "ft"))
    drawing = ezdxf.readfile(tmp_path / "o.dxf")
    blocks = drawing.query("INSERT")
    assert not drawing.audit().has_errors and drawing.units == 2 and len(drawing.query("LWPOLYLINE")) == 2
    assert [block.get_attrib_text("CLASS") for block in blocks] == NAMES
    assert blocks[0].dxf.layer == "_lamp_post" and blocks[0].dxf.insert == tuple(street[2][0])


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".csv", ".dxf"])
def test_an_empty_inventory_is_written_and_replaced_until_a_person_changes_it(street, tmp_path, suffix):
    path = tmp_path / f"o{suffix}"
    save_inventory(path, inventory(street[2][:0]))
    save_inventory(path, inventory(street[2][:1]))
    path.write_bytes(path.read_bytes() + b" ")
    with pytest.raises(FewboxError, match="may be a person's work"):
        save_inventory(path, inventory(street[2][:2]))


@pytest.fixture
def tiles(nine_tiles, tmp_path):
    return shutil.copytree(nine_tiles, tmp_path / "tiles")


def examples(folder):
    return read_support_set(folder, (), "auto", "auto", silent).examples


def test_teaching_from_footprints(street, tiles, caplog):
    places = np.vstack([street[2][:3, :2], [0, 0]])
    write_layer(tiles / "poles.shp", shapely.buffer(shapely.points(places), 0.3), CLASS=["pole"] * 4)
    write_layer(tiles / "index.gpkg", shapely.points(places), name=["tile"] * 4)
    found = examples(tiles)
    np.testing.assert_allclose([one.size for one in found], [[0.6, 0.6, 6]] * 3, atol=0.1)
    assert all(one.elevation < 0.1 for one in found)
    assert "3 of its 4 features" in caplog.text and "no column called class" in caplog.text
    assert Detector.load().teach(tiles, instant=True).classes == ("pole",)


def test_teaching_from_points_in_degrees(street, tiles):
    places = Transformer.from_crs(UTM, 4326, always_xy=True).transform(*street[2][3:, :2].T)
    write_layer(tiles / "poles.geojson", shapely.points(*places), "EPSG:4326", label=["pole"] * 3)
    np.testing.assert_allclose([one.size for one in examples(tiles)], [[0.3, 0.15, 6]] * 3, atol=0.1)


def test_an_inventory_teaches_only_once_a_person_has_changed_it(street, tiles):
    save_inventory(tiles / "o.gpkg", inventory(street[2][:2]))
    with pytest.raises(FewboxError, match="no labelled box"):
        examples(tiles)
    (tiles / "o.gpkg").rename(tiles / "checked.gpkg")
    np.testing.assert_allclose([one.size for one in examples(tiles)], [[0.8, 0.6, 6]] * 2, atol=0.01)


def test_a_layer_of_elsewhere_or_a_damaged_one_is_named(tiles):
    write_layer(tiles / "poles.gpkg", shapely.points([[1, 2]]), label=["pole"])
    with pytest.raises(FewboxError, match=r"poles\.gpkg: none of its features"):
        examples(tiles)
    (tiles / "poles.gpkg").write_text("no layer")
    with pytest.raises(FewboxError, match=r"poles\.gpkg: damaged"):
        examples(tiles)
