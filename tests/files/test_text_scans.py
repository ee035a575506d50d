import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fewbox import FewboxError, read_scan

POINTS = [[1.5, -2.25, 0.125], [1234.5, 2, -0.5], [7.75, 0.05, 3]]
ROWS = "1.5,-2.25,0.125\n1234.5,2,-0.5\n7.75,0.05,3\n"
GERMAN = ROWS.replace(",", ";").replace(".", ",")


def each_row(pattern, text=ROWS):
    return "".join(pattern.format(row, at + 1) + "\n" for at, row in enumerate(text.splitlines()))


SAME_POINTS = {
    "spaces": ROWS.replace(",", "  "),
    "mixed blanks": each_row(" {} \t", ROWS.replace(",", " \t")),
    "tabs": ROWS.replace(",", "\t"),
    "comma and space": ROWS.replace(",", ", "),
    "windows": "\ufeffX,Y,Z\r\n" + ROWS.replace("\n", "\r\n") + "\x1a",
    "old mac": ROWS.replace("\n", "\r"),
    "no last newline": ROWS.strip(),
    "unicode text": ("x\ty\tz\n" + ROWS.replace(",", "\t")).encode("utf-16"),
    "code page title": ("Küche, 3. Stock\n" + ROWS).encode("cp1252"),
    "decimal commas": "sep=;\nx;y;z\n" + GERMAN,
    "decimal commas and spaces": GERMAN.replace(";", " "),
    "quoted decimal commas": each_row('"{}"', GERMAN.replace(";", '","')),
    "thousands points": GERMAN.replace("1234", "1.234"),
    "thousands spaces": GERMAN.replace("1234", "1\xa0234"),
    "thousands commas": ROWS.replace("1234.5", '"1,234.5"'),
    "typeset minus": ROWS.replace("-", "\u2212"),
    "exponents": ROWS.replace("1234.5", "1.2345E+03"),
    "title and empty rows": "Kitchen,,\nSaved 2024-05-01,,\n,,\nx,y,z\n" + ROWS.replace("\n", "\n,,\n\n"),
    "comments": "# 3 4 5\n" + ROWS.replace("\n", "\n# 1,2,3\n", 1),
    "trailing separators": "x,y,z,\n" + each_row("{},"),
    "empty first column": each_row(",{}"),
    "cloudcompare": "//X Y Z Scalar field\n3\n" + each_row("{} 9", ROWS.replace(",", " ")),
    "named columns": "Intensity,Note,X (m),Y (m),Z (m)\n" + each_row('{1},"a, b",{0}'),
    "another order": "z,x,y\n0.125,1.5,-2.25\n-0.5,1234.5,2\n3,7.75,0.05\n",
    "survey": "Point,Northing,Easting,Elevation\nA,-2.25,1.5,0.125\nB,2,1234.5,-0.5\nC,0.05,7.75,3\n",
    "point numbers": each_row("{1},{0}"),
    "point names": each_row("P{1},{0}"),
    "pandas": ",x,y,z\n" + each_row("{1},{0}"),
    "pandas without names": "0,1,2\n" + ROWS,
    "r": '"x","y","z"\n' + each_row('"{1}",{0}'),
    "r with spaces": '"x" "y" "z"\n' + each_row('"{1}" {0}', ROWS.replace(",", " ")),
    "r with tabs and no quotes": "x\ty\tz\n" + each_row("{1}\t{0}", ROWS.replace(",", "\t")),
    "point numbers with gaps": each_row("{1}0{1},{0}"),
    "files joined": "x,y,z\n" + ROWS.replace("\n", "\nx,y,z\n", 1),
    "missing values": "x,y,z\nnan,1,1\n" + ROWS + "1,,1\n1,1,#N/A\n",
    "old windows nan": ROWS + "-1.#IND00,1.#QNAN0,nan(snan)\n",
    "unix time first": each_row("170000000{1}.25,{0}"),
    "total and note": "id,x,y,z\n" + each_row("{1},{0}") + "Total,1243.75,-0.2,2.625\nChecked by hand,,,\n",
}
REFUSED = {
    "thousands or decimals": ("1,234\t2,500\t3,100\n" * 3, "thousands mark"),
    "thousands points or decimals": ("1.234;250;3.100\n" * 3, "thousands mark"),
    "two decimal marks": ("1,5;2.5;3\n", "mixes decimal"),
    "commas twice over": ("1,5,2,05,0,125\n" * 3, "semicolons"),
    "commas twice under headings": ("x,y,z\n" + "1,5,2,25,3,125\n" * 3, "semicolons"),
    "cut off": (ROWS + "1.5,2", "line 4: has 2 values"),
    "value dropped": ("1.5 2 3 9\n" * 3 + "2 3 9\n", "line 4: has 3 values"),
    "word in the first row": ("about " + ROWS, "line 1: 'about 1.5'"),
    "accountants' minus": ("x,y,z\n(1),2,3\n(1),(2),3\n1,2,3\n", r"line 2: '\(1\)'"),
    "unknown headings": ("time,u,v,w\n" + each_row("{1},{0}"), "rename"),
    "unknown headings between spaces": (
        "t u v w\n" + each_row("0.{1} {0}", ROWS.replace(",", " ")),
        "rename",
    ),
    "cut off in a number": ("1.25 2.25 3.25\n" * 30 + "1.25 2.25 3.2", "cut off"),
    "a heading of two words": (
        "Point No X Y Z I\n" + each_row("{1} {0} 9", ROWS.replace(",", " ")),
        "one word",
    ),
    "degrees": ("lat,lon,height\n" + ROWS, "longitudes"),
    "mixed units": ("x (m),y (m),z (mm)\n" + ROWS, "different units"),
    "headings alone": ("x,y,z\n", "no points"),
}


def read(tmp_path, content, name="scan.csv"):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_scan(tmp_path / name)


@pytest.mark.parametrize("form", SAME_POINTS)
def test_a_table_gives_the_same_points_however_it_was_saved(tmp_path, form):
    assert read(tmp_path, SAME_POINTS[form]).points.tolist() == POINTS


@pytest.mark.parametrize("form", REFUSED)
def test_an_ambiguous_or_damaged_table_is_refused_for_its_cause(tmp_path, form):
    with pytest.raises(FewboxError, match=REFUSED[form][1]):
        read(tmp_path, REFUSED[form][0])


@pytest.mark.parametrize("headings", ["X [mm],Y [mm],Z [mm]", "x_mm,y_mm,z_mm", "x,y,z\nmm,mm,mm"])
def test_headings_state_the_units(tmp_path, headings):
    scan = read(tmp_path, f"{headings}\n{ROWS}")
    assert scan.units == "mm" and scan.points.tolist() == POINTS


def test_pts_holds_several_counted_scans_with_colours(tmp_path):
    one = "3\n" + each_row("{} -900 10 20 255", ROWS.replace(",", " "))
    scan = read(tmp_path, one * 2, "scan.pts")
    assert scan.points.tolist() == POINTS * 2 and (scan.colors == (10, 20, 255)).all()
    with pytest.raises(FewboxError, match="cut off: holds 3 of the 7"):
        read(tmp_path, one + "4\n", "scan.pts")


@pytest.mark.parametrize(("rows", "bad"), [(ROWS, "1,2,3,4"), (GERMAN, "1.5;2;3")])
def test_a_bad_line_far_into_a_file_is_named(tmp_path, rows, bad):
    assert read(tmp_path, rows * 30_000).points.tolist() == POINTS * 30_000
    with pytest.raises(FewboxError, match="line 90001"):
        read(tmp_path, f"{rows * 30_000}{bad}\n{rows}")


@given(
    seed=st.integers(0, 1000),
    marks=st.sampled_from([" .", "\t.", ",.", ";.", "|.", " ,", "\t,", ";,"]),
    extra=st.integers(0, 6),
    header=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_plain_table_reads_back(tmp_path_factory, seed, marks, extra, header, encoding):
    table = (np.random.default_rng(seed).normal(size=(20, 3 + extra)) * 10.0 ** (seed % 7)).round(4)
    rows = [[*"XYZ", *"abcdef"[:extra]]] * header + table.tolist()
    text = "\r\n".join(marks[0].join(str(cell).replace(".", marks[1]) for cell in row) for row in rows)
    assert np.array_equal(read(tmp_path_factory.mktemp("table"), text.encode(encoding)).points, table[:, :3])


@given(st.lists(st.tuples(*[st.integers(-(10**8), 10**8)] * 3), min_size=1, max_size=5))
def test_decimal_commas_between_spaces_at_any_magnitude(tmp_path_factory, rows):
    points = np.array(rows) / 1e4
    text = "".join(
        " ".join(f"{value:.4f}" for value in row) + "\n" for row in [*points, (103.1848, 201.3489, 0.2)]
    )
    scan = read(tmp_path_factory.mktemp("commas"), text.replace(".", ","), "scan.xyz")
    np.testing.assert_allclose(scan.points[:-1], points)


CLOUD = np.random.default_rng(0).uniform(0, 5, (600, 3)).round(4)
JITTERED = np.random.default_rng(1).uniform(0, 0.002, 600).cumsum()
SORTED = CLOUD[CLOUD[:, 0].argsort()]
GRID = np.c_[np.mgrid[:30, :20].reshape(2, -1).T / 2, CLOUD[:, 2]]


def table(tmp_path, columns, formats):
    np.savetxt(tmp_path / "scan.txt", np.column_stack(columns), formats)
    return read_scan(tmp_path / "scan.txt").points


@pytest.mark.parametrize(
    ("before", "formats"),
    [
        ([1.7e9 + JITTERED], ["%.4f"]),
        ([1.7e18 + JITTERED * 1e9], ["%d"]),
        ([np.arange(600) / 1000], ["%.4f"]),
        ([345_600 + JITTERED], ["%.6f"]),
        ([np.arange(600) % 16], ["%d"]),
        ([np.arange(600), 1.7e9 + JITTERED], ["%d", "%.3f"]),
        ([np.full(600, 1.7e9), JITTERED * 1e9], ["%d", "%d"]),
    ],
    ids=["unix", "nanoseconds", "even", "gps week", "beam", "number and time", "seconds and nanoseconds"],
)
def test_what_comes_before_the_coordinates_is_passed_over(tmp_path, before, formats):
    assert np.array_equal(table(tmp_path, [*before, CLOUD], formats + ["%.4f"] * 3), CLOUD)


@pytest.mark.parametrize(
    ("points", "last"),
    [
        (SORTED, "%d"),
        (SORTED, "%.2f"),
        (GRID, "%.4f"),
        (GRID[:, [1, 0, 2]], "%.4f"),
        (CLOUD + np.array([5e8, 5e9, 0]), "%.4f"),
    ],
    ids=["sorted", "sorted with decimals", "grid", "grid by rows", "map millimetres"],
)
def test_an_x_that_rises_or_is_large_is_no_time_stamp(tmp_path, points, last):
    found = table(tmp_path, [points, CLOUD[::-1, 0] * 50], ["%.4f"] * 3 + [last])
    assert np.abs(found - points).max() < 1e-4


@pytest.mark.parametrize("time", [JITTERED, JITTERED % 0.1, 12.5 + 0 * JITTERED], ids=["on", "again", "one"])
def test_a_first_column_that_may_be_x_or_time_is_refused(tmp_path, time):
    with pytest.raises(FewboxError, match="time stamp; add headings"):
        table(tmp_path, [time, CLOUD], "%.4f")


def test_time_before_an_x_that_repeats_is_no_grid(tmp_path):
    with pytest.raises(FewboxError, match="time stamp; add headings"):
        table(tmp_path, [JITTERED, np.sort(CLOUD, 0).round(1)], "%.4f")


def test_points_with_the_names_of_their_classes_are_no_boxes(tmp_path, run):
    rows = [f"{x} {y} {z} 10 20 30 0.5 wall\n" for x, y, z in CLOUD]
    scan = read(tmp_path, "".join(rows), "scan.txt")
    assert np.array_equal(scan.points, CLOUD) and (scan.colors == (10, 20, 30)).all()
    assert "600 points" in run("check", tmp_path, "--up", "z", "--units", "m").out
