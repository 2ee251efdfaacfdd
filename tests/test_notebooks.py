"""The notebooks run at their small size, and are committed with clean output."""

import os
import re
import shutil
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient

import jidt_gds

FOLDER = Path(__file__).resolve().parents[1] / "notebooks"
YOUR_DATA = FOLDER / "2_your_data.ipynb"
each_notebook = pytest.mark.parametrize(
    "path", sorted(FOLDER.glob("*.ipynb")), ids=lambda path: path.stem
)


def read(path):
    return nbformat.read(path, as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def standard_error(notebook):
    return "".join(output.text for output in outputs(notebook) if output.get("name") == "stderr")


def run(notebook, folder):
    """With no folder of kernels to search, Jupyter falls back on this interpreter."""
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    environment = {**os.environ, "JIDT_GDS_QUICK": "1", "IPYTHONDIR": str(folder / ".ipython")}
    environment.pop("MPLBACKEND", None)
    client = NotebookClient(notebook, km=manager, timeout=600)
    return client.execute(cwd=folder, env=environment, cleanup_kc=True)


@each_notebook
def test_runs_at_the_small_size_without_a_warning(path, tmp_path):
    folder = shutil.copytree(FOLDER, tmp_path / "notebooks")
    assert "Warning" not in standard_error(run(read(path), folder))


@each_notebook
def test_is_committed_with_the_output_of_one_clean_run(path):
    notebook = read(path)
    nbformat.validate(notebook)
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))
    assert any("image/png" in output.get("data", {}) for output in outputs(notebook))
    assert [output for output in outputs(notebook) if output.output_type == "error"] == []
    assert standard_error(notebook) == ""


@each_notebook
def test_uses_only_the_public_names(path):
    source = "\n".join(cell.source for cell in code_cells(read(path)))
    assert set(re.findall(r"\bjidt_gds\.(\w+)", source)) <= {*jidt_gds.__all__, "__version__"}


def test_your_data_needs_only_another_path(tmp_path):
    """This file has no names, no dates, no gaps and no edges."""
    np.savetxt(tmp_path / "noise.txt", np.random.default_rng(0).standard_normal((300, 2)))
    notebook = read(YOUR_DATA)
    code_cells(notebook)[0].source = 'path = "noise.txt"'
    run(notebook, tmp_path)
    assert jidt_gds.load(tmp_path / "result.json").nodes == [0, 1]


def test_the_recording_is_what_its_recipe_makes(tmp_path, monkeypatch):
    recipe = re.search(r"```python\n(.*?)```", read(YOUR_DATA).cells[-1].source, re.DOTALL)[1]
    (tmp_path / "data").mkdir()
    monkeypatch.chdir(tmp_path)
    exec(recipe, {})
    made, shipped = (pd.read_csv(folder / "data/gauges.csv") for folder in (tmp_path, FOLDER))
    pd.testing.assert_frame_equal(made, shipped)
