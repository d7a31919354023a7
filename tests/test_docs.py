"""The manual's links lead somewhere, and its listings are what the compiler prints."""

import re

import pytest
from conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
WALKTHROUGH = (ROOT / "docs/internals/walkthrough.md").read_text()


def listings(text, label):
    return re.findall(rf"^```{label}\n(.*?)^```", text, re.M | re.S)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def links(page):
    return [((page.parent / path).resolve() if path else page, anchor)
            for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose(page))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    assert not [(path.name, anchor) for path, anchor in links(page)
                if not path.exists() or (anchor and anchor not in anchors(path))]


def test_the_readme_lists_every_page():
    assert set(PAGES[2:]) <= {path for path, _ in links(PAGES[0])}


@pytest.mark.parametrize("stage, listing", [
    pytest.param(*found, id=found[0]) for found in listings(WALKTHROUGH, r"\w+ after=([\w-]+)")])
def test_the_walkthrough_is_real_output(comber, stage, listing):
    """A line of three dots stands for any lines."""
    flags = [] if stage == "emit" else [f"--stop-after={stage}"]
    output = comber.assembly(listings(WALKTHROUGH, "llvm")[0], *flags)
    assert re.search(".*".join(map(re.escape, listing.split("  ...\n"))), output, re.S), output


def test_the_example_of_machine_ir_compiles(comber):
    path = comber.folder / "sum.mir"
    path.write_text(listings((ROOT / "docs/internals/machine-ir.md").read_text(), "text mir")[0])
    assert "s_cbranch_execnz" in comber.assembly(path, "--start-after=select")
