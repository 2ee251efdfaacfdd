"""Time `read_series` on long tables of ten million rows, as DataFrames and as CSV files.

Run it as `python benchmarks/long_tables.py [ROWS]`. Times are CPU seconds.
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from jidt_gds import read_series


def tables(n_rows):
    """Each layout's name, its table, and the options that read it."""
    rng = np.random.default_rng(0)

    def long(*values, **levels):
        table = pd.MultiIndex.from_product(levels.values(), names=levels).to_frame(index=False)
        return table.assign(**{name: rng.normal(size=len(table)).round(3) for name in values})

    sensors = [f"s{i}" for i in range(20)]
    dates = pd.date_range("2024", periods=n_rows // 20, freq="s")
    yield "melted, dated", long("value", time=dates, sensor=sensors), {"names": "sensor"}
    panel = long("x", "y", unit=range(n_rows // 1000), step=range(1000))
    yield "panel, shuffled", panel.sample(frac=1, random_state=0), {"by": "unit"}
    spikes = {
        "time": np.sort(rng.uniform(0, 3600, n_rows)).round(5),
        "unit": rng.choice(sensors, n_rows),
    }
    yield "events", pd.DataFrame(spikes), {"names": "unit", "events": True, "every": 0.005}


def seconds(source, options):
    start = time.process_time()
    read_series(source, **options)
    return time.process_time() - start


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "long.csv")
        for name, table, options in tables(int(sys.argv[1]) if sys.argv[1:] else 10_000_000):
            table.to_csv(path, index=False)
            in_memory, on_disk = seconds(table, options), seconds(path, options)
            print(f"{name}: DataFrame {in_memory:.1f} s, CSV {on_disk:.1f} s")
