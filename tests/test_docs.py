"""The manual's examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent
from urllib.parse import unquote, urlsplit

import pytest
from matplotlib import pyplot

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)


def examples(page):
    """Each python block, after blank lines that give a traceback the page's line numbers."""
    text = page.read_text(encoding="utf-8")
    return [
        "\n" * text.count("\n", 0, block.start(3)) + dedent(block[3])
        for block in FENCED.finditer(text)
        if block[2] == "python"
    ]


def prose(page):
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """The fragments that GitHub gives to a page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(page, link):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    if url.fragment and target.suffix == ".md" and target.exists():
        return unquote(url.fragment) in anchors(target)
    return target.exists()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_examples_run_without_a_warning(page, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    request.addfinalizer(lambda: pyplot.close("all"))
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    links = re.findall(r"\]\(([^)\s]+)", text) + re.findall(r'(?:src|href)="([^"]+)"', text)
    assert [link for link in links if not resolves(page, link)] == []


def test_the_quick_start_finds_its_edges_and_keeps_standard_error_empty(tmp_path):
    command = [sys.executable, "-c", examples(README)[0]]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")
    assert set(re.findall(r"\b(\w) +-> +(\w)\b", run.stdout)) == {("a", "b"), ("b", "c")}
