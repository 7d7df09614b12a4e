"""Every `sh` and `python` block of the manual runs, page by page, and every link in it leads somewhere."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXITS = re.compile(r"^(.*\S)\s+# exits (\d+)$", re.MULTILINE)


def run(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    outcome = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert outcome.returncode == 0, f"{command[-1]}\n{outcome.stdout}{outcome.stderr}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text())], ids=lambda p: p.stem
)
def test_examples_run(page, tmp_path):
    for folder in ("certificates", "scripts"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    # The test's own environment stands in for the one that these two scripts would set up.
    (tmp_path / "scripts" / "run").write_text('#!/bin/sh\nexec sosproof "$@"\n')
    (tmp_path / "scripts" / "test").write_text("#!/bin/sh\n")
    namespace, start = {"__name__": "manual"}, Path.cwd()
    os.chdir(tmp_path)
    try:
        for language, code in BLOCK.findall(page.read_text()):
            if language == "python":
                exec(code, namespace)
            else:
                run(["bash", "-ec", EXITS.sub(r"{ \1; } && exit 1 || [ $? = \2 ]", code)], tmp_path)
    finally:
        os.chdir(start)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "certificates" / "README.md"], ids=lambda p: p.stem)
def test_links_lead_to_files(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
