"""Mutation testing: weaken each of the kernel's conditions in turn, and see whether a test notices.

mutate_kernel.py [WORD] tries the mutants whose description has the word. It works on a copy, and needs fork.
"""

import ast
import copy
import os
import re
import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import flint  # noqa: F401  (loaded once, before the forks)
import numpy  # noqa: F401
import pytest

ROOT = Path(__file__).resolve().parent.parent
MOMENT_MODULES = {"law", "mass", "moment_ratio", "moment_rules", "projections"}
LOOSER = {ast.Lt: [ast.LtE], ast.Gt: [ast.GtE], ast.Eq: [ast.LtE, ast.GtE], ast.NotEq: [ast.LtE, ast.GtE]}
SIGN_READERS = {"positive": "nonnegative", "nonnegative": "rational"}
# Loosenings that admit nothing new: no set outgrows its list, no parity is negative, and so on.
EQUIVALENT = re.compile(r"len\(set\(\w+\)\) >=|% 2 <= 0|\.q <= 1|len\(\{.*\}\) <= 1, 'the columns")


def weakened(condition: ast.expr) -> Iterator[ast.expr]:
    """Conditions that hold more often."""
    match condition:
        case ast.BoolOp(op=ast.And()):
            yield from condition.values
        case ast.Compare(ops=[operator]) if type(operator) is not ast.NotEq:
            for looser in LOOSER.get(type(operator), []):
                yield ast.Compare(condition.left, [looser()], condition.comparators)
        case ast.Call(func=ast.Name(id="all"), args=[ast.GeneratorExp() as each]):
            yield ast.Call(ast.Name("any"), [each], [])
            for inner in weakened(each.elt):
                yield ast.Call(condition.func, [ast.GeneratorExp(inner, each.generators)], [])


def variants(node: ast.AST) -> Iterator[ast.AST]:
    match node:
        case ast.Call(func=ast.Attribute(attr="require"), args=[condition, message]):
            for weaker in (ast.Constant(True), *weakened(condition)):
                yield ast.Call(node.func, [weaker, message], [])
        case ast.Call(func=ast.Attribute(attr=reader, value=owner), args=[]) if reader in SIGN_READERS:
            yield ast.Call(ast.Attribute(owner, SIGN_READERS[reader]), [], [])
        case ast.Call(func=ast.Attribute(attr="negation", value=fact)):
            yield fact
        case ast.Call(func=ast.Attribute(attr="exactly", value=owner), args=[ast.Constant(0), _]):
            yield owner
        case ast.If(
            body=[ast.Raise() | ast.Expr(ast.Call(func=ast.Attribute(attr="malformed" | "invalid")))]
        ):
            yield ast.If(ast.Constant(False), node.body, node.orelse)


def mutants(path: Path) -> Iterator[tuple[str, str]]:
    """A description, and the module's new source."""
    tree = ast.parse(path.read_text("utf-8"))
    for node in list(ast.walk(tree)):
        for variant in list(variants(node)):
            source = ast.unparse(copy.deepcopy(tree, {id(node): variant}))
            yield f"{path.name}:{node.lineno}: {' '.join(ast.unparse(variant).split())[:110]}", source


def tests_pass(folder: Path, module: str) -> bool:
    tests = "theory/test_moment_kernel.py" if module in MOMENT_MODULES else "kernel/test_rejections.py"
    if not os.fork():
        signal.alarm(120)
        sys.path.insert(0, str(folder))
        os.environ["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        options = ["-xq", "--tb=no", "--assert=plain", "--noconftest", "-p", "no:cacheprovider"]
        os._exit(pytest.main([*options, str(ROOT / "tests" / tests)]))
    return os.wait()[1] == 0


def main() -> int:
    word, tried, survivors = "".join(sys.argv[1:]), 0, 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "sosproof", folder / "sosproof")
        if not (tests_pass(folder, "") and tests_pass(folder, "law")):
            sys.exit("the tests fail without any mutation")
        for path in sorted((folder / "sosproof" / "kernel").rglob("*.py")):
            original = path.read_bytes()
            for description, source in list(mutants(path)):
                if word in description and not EQUIVALENT.search(description):
                    path.write_text(source, "utf-8")
                    for cached in path.parent.glob(f"__pycache__/{path.stem}.*"):
                        cached.unlink()
                    tried += 1
                    if tests_pass(folder, path.stem):
                        survivors += 1
                        print("survived:", description, flush=True)
            path.write_bytes(original)
    print(f"{tried - survivors} of {tried} mutants killed")
    return int(survivors > 0)


if __name__ == "__main__":
    sys.exit(main())
