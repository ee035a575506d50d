"""Options that name a folder to fill. `--out boxes.json` must not quietly make a folder of that name."""

from pathlib import Path

from fewbox.errors import FewboxError

# A folder may well be called run.v2 or scans.old, so only the suffixes of known kinds of file count.
_FILE_SUFFIXES = (
    "json jsonl geojson csv tsv txt md xml yaml yml toml xls xlsx ods parquet gpkg shp kml kmz dxf dwg ifc db"
    " sqlite html htm pdf png jpg jpeg svg tif tiff gif mp4 zip tar gz ply pcd las laz e57 obj glb gltf"
    " stl off fbx xyz xyzn xyzrgb pts asc npy npz bin bag mcap h5 pkl pt pth ckpt onnx safetensors"
)


def names_a_file(path: Path) -> bool:
    return path.suffix.lower()[1:] in _FILE_SUFFIXES.split() and not path.is_dir()


def folder_name(path: Path | None) -> Path | None:
    """The callback of such an option."""
    if path and names_a_file(Path(path)):
        raise FewboxError(
            f"{path}: a folder of files is written here, not one {Path(path).suffix} file; leave that off"
        )
    return path
