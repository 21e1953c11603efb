"""The examples in the docs run, their commands exist, and their links lead somewhere."""

import re
from pathlib import Path

from doc_examples import commands, pages_with, python_blocks, run_commands, run_python

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pages_with(commands, PAGES)
def test_commands_run_on_the_demo_or_at_least_parse(page, beside_the_demo, capsys):
    run_commands(page, capsys)


@pages_with(python_blocks, PAGES)
def test_python_examples_run(page, beside_the_demo):
    run_python(page)


@pages_with(lambda page: True, PAGES)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
