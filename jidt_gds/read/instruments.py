"""Read recordings through MNE, and NetCDF through xarray. Both are extras."""

import re
from contextlib import suppress
from itertools import compress
from pathlib import Path
from typing import Any

from ..series.conversion import MAX_NODES
from ..series.labelled import labelled_trials
from ..series.messages import listing, look_up, spell
from .options import Options, extra, reading
from .table import Table

_RECORDING = re.compile(
    r".*\.([beg]df|[av]hdr|hdr|eeg|set|fif(\.gz)?|cnt|mff|nxe|snirf|sqd|con|ds|cdt|cef|dap|dpa|rs3"
    r"|nedf|ns3|lay|mefd)",
    re.IGNORECASE,
)
# MNE also reads these extensions of text, where a second file or the first bytes say so.
_BESIDE = {".dat": [".dap"], ".data": [".head"], ".bin": [".txt", ".json"]}
_BEGINNINGS = (b"BCI2000V=", b"HeaderLen=", b"** CONVERTED FROM", b"BOXY.EXE")
_MANY_RATES = (".edf", ".bdf", ".gdf")
_SPACE = re.compile(r"r?(lat|lon)\w*|x|y|p?lev\w*|depth|height", re.IGNORECASE)


def is_recording(path: Path) -> bool:
    beside = (path.with_suffix(each).exists() for each in _BESIDE.get(path.suffix, ()))
    if _RECORDING.fullmatch(path.name) or any(beside):
        return True
    with path.open("rb") as file:
        return file.read(20).startswith(_BEGINNINGS)


def read_recording(path: Path, options: Options) -> Table | list[Table]:
    mne = extra("mne", "EEG and MEG recordings", "eeg")
    if path.suffix == ".eeg" and path.with_suffix(".vhdr").exists():
        path = path.with_suffix(".vhdr")
    with reading("a recording that MNE reads"), mne.use_log_level("error"):
        try:
            data = mne.io.read_raw(path, preload=path.suffix.lower() not in _MANY_RATES)
        except (TypeError, ValueError):  # which it raises for epochs
            if path.suffix not in (".set", ".fif", ".gz"):
                raise
            data = (mne.read_epochs_eeglab if path.suffix == ".set" else mne.read_epochs)(path)
    if path.suffix.lower() in _MANY_RATES:  # MNE would make up samples for the slower channels
        names = [look_up(name, data.ch_names, "column") for name in options.columns or ()]
        data = mne.io.read_raw(path, include=names, verbose="error")
        rates = data._raw_extras[0]["n_samps"][data._raw_extras[0]["sel"]]
        if min(rates) < max(rates):
            fastest = spell("columns", list(compress(data.ch_names, rates == max(rates))))
            raise ValueError(f"its channels differ in rate; choose those of one, as in {fastest}")
    return _tables(data, None)


def read_netcdf(path: Path, options: Options) -> Table | list[Table]:
    """The variables as nodes, or the cells of one variable's grid."""
    xarray, _ = (extra(library, "NetCDF", "netcdf") for library in ("xarray", "netCDF4"))
    with reading("a NetCDF file"):
        opened = xarray.open_dataset(path, decode_times=False)
    with opened as data:
        with suppress(ValueError):  # "months since" is no length of time, and stays a number
            data = xarray.decode_cf(data)
        if options.variable is not None:
            data = data[[look_up(options.variable, data, "variable")]]
        if grid := [
            name for name, size in data.sizes.items() if size > 1 and _SPACE.fullmatch(name)
        ]:
            data = data.stack(cell=grid)
            if data.sizes["cell"] > MAX_NODES:
                raise ValueError(
                    f"its grid of {listing(grid)} has {data.sizes['cell']:,} cells, over the limit "
                    f"of {MAX_NODES:,} nodes; in xarray, average it over regions or coarsen it"
                )
            names = [",".join(map(str, cell)) for cell in data.get_index("cell")]
            data = data.reset_index("cell").assign_coords(cell=names).dropna("cell", how="all")
        return _tables(data, options.axes)


def _tables(data: Any, axes: Any) -> Table | list[Table]:
    tables = list(map(Table, labelled_trials(data, axes)))
    return tables if tables[1:] else tables[0]
