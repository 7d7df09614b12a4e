"""Exports state the user's claim, and the real compilers accept them, but not once they are falsified."""

import re
import shutil
import subprocess

import pytest
from frozen_samples import GALLERY, identity, relation, sample

import sosproof

COMMANDS = {
    "coq": ["coqc", "claim.v"],
    "lean": ["lean", "claim.lean"],
    "latex": ["pdflatex", "-halt-on-error", "-interaction=batchmode", "claim.tex"],
}
HOSTILE = ["fun", '*) -/ Axiom a : False. " » \\input{/x} $ % #0 \x1b\n']
# 1/x ≥ 1 fails at 2.
COUNTEREXAMPLE = sample(
    "quotient",
    {"$goals.0.numerator.x0": "-1", "$variables": HOSTILE, "proof.steps": [], "proof.witness": ["2", "-1/3"]},
)


def compiled(language, text, folder):
    if not shutil.which(COMMANDS[language][0]):
        pytest.skip(f"{COMMANDS[language][0]} is not on the PATH")
    (folder / COMMANDS[language][-1]).write_text(text, "utf-8")
    return subprocess.run(COMMANDS[language], cwd=folder, capture_output=True, text=True)


def claim(certificate, language="coq"):
    """The last theorem's statement, on one line."""
    text = sosproof.export(certificate, language).text
    return " ".join(text.rpartition("\nTheorem ")[2].partition("\nProof.")[0].split())


def test_the_claim_is_as_it_was_typed():
    assert claim(GALLERY / "nesbitt.cert.json").endswith(
        "a > 0 -> b > 0 -> c > 0 -> a / (b + c) + b / (c + a) + c / (a + b) >= 3 / 2."
    )
    assert claim(GALLERY / "apart.cert.json").endswith("x^2 + y^2 <= 1 -> x * y >= 2 / 3 -> False.")
    assert r"\frac{a}{b + c}" in sosproof.export(GALLERY / "nesbitt.cert.json", "latex").text


@pytest.mark.parametrize(
    "source", ["prove x >= 0", "prove 2*x*y >= x^2 + y^2", "prove (x - y)^2 > 0", "prove z >= 1/0", "*) ("]
)
def test_a_source_that_says_something_else_is_not_believed(source):
    expected = "claim : forall (x y : R), x^2 - 2*x*y + y^2 >= 0."
    assert claim(sample("identity", {"$source": source})) == expected


def test_anticoncentration_is_stated_about_the_original_points():
    statement = claim(GALLERY / "spiral.cert.json")
    assert "z1 = -4/25*v1 + 3/20*v2 ->" in statement
    assert statement.count("one_if_le (") == 20


@pytest.mark.parametrize(
    "certificate",
    [
        GALLERY / "nesbitt.cert.json",
        *map(sample, ("cases", "theorem", "scale", "optimum", "rebase")),
        COUNTEREXAMPLE,
    ],
    ids=["quotients", "cases", "theorem", "scale", "optimum", "rebase", "counterexample"],
)
def test_coq_accepts(certificate, tmp_path):
    text = sosproof.export(certificate, "coq").text
    assert not re.search(r"Admitted|admit|Parameter|^Axiom", text, re.MULTILINE)
    done = compiled("coq", text, tmp_path)
    assert done.returncode == 0, done.stderr


def test_coq_refuses_a_falsified_claim(tmp_path):
    text = sosproof.export(GALLERY / "apart.cert.json", "coq").text
    assert compiled("coq", text, tmp_path).returncode == 0
    assert compiled("coq", text.replace("2 / 3", "1 / 3"), tmp_path).returncode != 0


def test_lean_accepts_a_claim_for_the_rationals_with_no_axiom_of_ours_and_refuses_a_false_one(tmp_path):
    text = sosproof.export(GALLERY / "apart.cert.json", "lean").text
    text += "example := claim Rat\n#print axioms claim\n"
    done = compiled("lean", text, tmp_path)
    assert (done.returncode, done.stdout.strip()) == (
        0,
        "'claim' depends on axioms: [propext, Classical.choice, Quot.sound]",
    )
    assert compiled("lean", text.replace("2 / 3", "1 / 3"), tmp_path).returncode != 0


def test_latex_compiles(tmp_path):
    names = ("cases", "theorem", "scale", "lemma", "infeasible", "majorant", "trivial", "completeness", "box")
    texts = [
        sosproof.export(c, "latex").text
        for c in (GALLERY / "nesbitt.cert.json", COUNTEREXAMPLE, *map(sample, names))
    ]
    assert all(text.isascii() and r"\input" not in text for text in texts)
    bodies = "".join(
        text.partition(r"\begin{document}")[2].partition(r"\end{document}")[0] for text in texts[1:]
    )
    done = compiled("latex", texts[0].replace(r"\end{document}", bodies + r"\end{document}"), tmp_path)
    assert done.returncode == 0


def test_names_cannot_end_a_comment():
    for language, end in (("coq", "*)"), ("lean", "-/")):
        plain = sosproof.export(sample("identity"), language).text
        hostile = sosproof.export(sample("identity", {"$variables": HOSTILE}), language).text
        assert hostile.count(end) == plain.count(end)
        assert "\x1b" not in hostile


def test_the_command_writes_beside_the_certificate_under_a_name_that_coq_takes(cli, tmp_path):
    path = tmp_path / "2-squares.cert.json"
    path.write_bytes(sample("identity"))
    assert [cli("export", path, "--to", "coq", "--json").json["output"] for _ in range(2)] == [
        str(tmp_path / name) for name in ("claim2_squares.v", "claim2_squares_2.v")
    ]
    assert cli("export", path, "--to", "lean", "-o", path).code == 2
    assert path.read_bytes() == sample("identity")


@pytest.mark.parametrize(
    ("data", "language", "code", "reason"),
    [
        (sample("identity", {"$goals": [relation({"1": "-1"})], "@": identity([0])}), "latex", 1, "cancel"),
        (sample("identity"), "isabelle", 2, "choose coq"),
        (sample("box"), "coq", 2, "export it to latex"),
        (sample("optimum", {"$bound": None, "proof.steps": []}), "lean", 2, "no bound"),
    ],
    ids=["invalid", "language", "kind", "undecided"],
)
def test_nothing_is_written_for_what_cannot_be_exported(data, language, code, reason, cli, tmp_path):
    (tmp_path / "a.json").write_bytes(data)
    outcome = cli("export", tmp_path / "a.json", "--to", language)
    assert (outcome.code, reason in outcome.err) == (code, True)
    assert len(list(tmp_path.iterdir())) == 1
