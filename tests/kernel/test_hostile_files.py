"""The command line on files that are made to break it, and its exit status for every verdict."""

import ast
import builtins
from pathlib import Path

import pytest
from frozen_samples import sample
from hostile_files import FILES

from sosproof import kernel
from sosproof.kernel import errors


@pytest.mark.parametrize("name", FILES)
def test_refused(name, cli, tmp_path):
    path = tmp_path / ("hostile.json.gz" if name.endswith(".gz") else "hostile.json")
    assert path.write_bytes(FILES[name]()) < 10**7
    outcome = cli("verify", path)
    text = outcome.out + outcome.err
    assert outcome.code == (1 if name == "long list deep down" else 2)
    assert "a fault in sosproof" not in text
    assert "\x1b" not in text
    assert len(text) < 2_000


def test_a_name_cannot_redraw_the_terminal(cli, tmp_path):
    path = tmp_path / "names.json"
    path.write_bytes(sample("identity", {"$variables": ["\x1b[2J", "\ud800\u202e\r"]}))
    outcome = cli("verify", path)
    assert outcome.code == 0
    assert outcome.out.replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("name", "changes", "status", "code"),
    [
        ("identity", {}, "proved", 0),
        ("identity", {"proof.steps": []}, "invalid", 1),
        ("cells", {"$at_most": 0, "proof.steps": []}, "disproved", 1),
        ("identity", {"version": 2}, "error", 2),
        ("optimum", {"$bound": None, "proof.steps": []}, "undecided", 3),
    ],
)
def test_the_exit_status_is_the_verdict(name, changes, status, code, cli, tmp_path):
    (tmp_path / "a.json").write_bytes(sample(name, changes))
    (tmp_path / "b.json").write_bytes(sample("identity"))
    for path in (tmp_path / "a.json", tmp_path):
        outcome = cli("verify", path, "--json", "--jobs", 1)
        assert (outcome.json["status"], outcome.code) == (status, code)


def test_the_kernel_raises_every_error_it_builds_and_has_no_assert_or_float():
    known = vars(builtins) | vars(errors)
    names = {name for name, kind in known.items() if isinstance(kind, type) and issubclass(kind, Exception)}
    for path in Path(kernel.__file__).parent.rglob("*.py"):
        nodes = list(ast.walk(ast.parse(path.read_text("utf-8"))))
        raised = [node.exc for node in nodes if isinstance(node, ast.Raise)]
        for node in nodes:
            assert not isinstance(node, ast.Assert), path
            assert not isinstance(getattr(node, "value", None), float), path
            if isinstance(node, ast.Call) and getattr(node.func, "id", None) in names:
                assert node in raised, (path, node.lineno)
