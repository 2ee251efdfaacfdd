"""Refuse a file that holds no table we can read, and say what it is."""

import re
from pathlib import Path

_SAVE = "save the series as text, .npy, .npz, .mat, .xlsx or .parquet"
_NAME_IT = "name the file that holds the series"

_KINDS = [
    # What it is, its extensions, how it begins under any other, and what to do.
    ("part of a BrainVision recording", "vmrk amrk", rb"Brain ?Vision ", "name its .vhdr file"),
    ("part of an EEGLAB recording", "fdt", None, "name its .set file"),
    ("a NetCDF file", "", rb"CDF[\x01\x02\x05]", "end its name in .nc"),
    ("a GRIB or SAS file", "grib grb grib2 sas7bdat xpt", None, _SAVE),
    ("an HDF5 file", "h5 hdf5 nwb", rb"\x89HDF", _SAVE),
    ("an Arrow file", "feather arrow", rb"ARROW1", _SAVE),
    ("a workbook of another kind than .xlsx", "xls xlsb ods numbers", None, _SAVE),
    ("a pickle, which could run code", "pkl pickle", None, _SAVE),
    ("a brain image", "nii mgz", None, f"take each region's mean, and {_SAVE}"),
    ("a WFDB header", "hea", None, _SAVE),
    ("JSON", "json jsonl ipynb", rb'\s*(\[\s*)?\{\s*"', _SAVE),
    ("a web page or XML", "html htm xml graphml svg", rb"(?i)\s*<(\?xml|!doctype|html)", _SAVE),
    ("a file of settings", "ini toml yaml yml", None, _NAME_IT),
    ("a picture or a document", "png jpg jpeg tif tiff pdf doc docx", rb"%PDF-|\x89PNG", _NAME_IT),
    ("an archive", "zip tar tgz bz2 xz zst 7z rar", rb"PK\x03\x04|\x1f\x8b", "unpack it first"),
    ("a pointer of Git LFS", "", rb"version https://git-lfs", "fetch the file with git lfs pull"),
]


def check_name(path: Path) -> None:
    extension = Path(path.name.lower().removesuffix(".gz")).suffix[1:]
    for kind, extensions, _, remedy in _KINDS:
        if extension in extensions.split():
            raise ValueError(f"it is {kind}, and .{extension} files are not read; {remedy}")


def check_content(content: bytes) -> None:
    """For a file that is about to be read as text."""
    head = content[:256].removeprefix(b"\xef\xbb\xbf")
    for kind, _, beginning, remedy in _KINDS:
        if beginning and re.match(beginning, head):
            raise ValueError(f"it is {kind}, not a table of text; {remedy}")
    if b"\0" * 4 in head:  # which no encoding gives
        raise ValueError(f"it holds binary data, not a table of text; {_SAVE}")
