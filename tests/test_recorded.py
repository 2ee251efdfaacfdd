"""Every engine still gives the recorded results."""

import json
from pathlib import Path

import pytest
from recorded import GROUPS, flattened

from jidt_gds.engines import ENGINES
from jidt_gds.terms.fingerprint import NUMERICS

FOLDER = Path(__file__).parent / "fixtures" / "recorded"
FILES = {"numerics": f"numerics-{NUMERICS}"}
"""Checkpoints rely on these values. To change them, raise `NUMERICS` and record a new file."""
TOLERANCE = dict.fromkeys(["default", "causation_entropy"], 1e-3)
"""Some searches sum in single precision, whose rounding depends on the processor."""


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("group", "name"), [(g, name) for g in GROUPS for name in GROUPS[g]])
def test_results_are_as_recorded(group, name, engine):
    expected = json.loads((FOLDER / f"{FILES.get(group, group)}.json").read_bytes())[name]
    found = flattened(GROUPS[group][name](engine=engine))
    assert found.pop("settings", {}).items() >= expected.pop("settings", {}).items()
    for key, values in expected.items():
        if values and isinstance(values[0], float):
            values = pytest.approx(values, rel=TOLERANCE.get(group, 1e-6), abs=1e-9, nan_ok=True)
        assert found[key] == values, key
