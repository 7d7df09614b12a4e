"""The prover against triples, on a corpus of problems and on dense forms of growing size.

    python scripts/bench_prover.py --corpus problems.jsonl --peer /path/to/python

`--peer` is a Python that has triples installed (`pip install triples`; it is under the GPL, so it stays in an
environment of its own). Each line of the corpus is a JSON object with `name`, `family`, `given`, `kind`,
`goal`, `expect` and `optimum`.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from fractions import Fraction
from functools import partial
from pathlib import Path

import benchmark_tools as tools
from benchmark_problems import corpus, dense_form, problem_text, rosenbrock

import sosproof
from sosproof.inputs.problems import parse_problem
from sosproof.runtime.text import polynomial_text

PEER_SCRIPT = Path(__file__).with_name("peer_triples.py")
QUICK = 5  # seconds


def peer_job(text, method="sum_of_squares"):
    """The problem as coefficient lists, so that the peer's side needs no parser."""
    problem = parse_problem(text).problem

    def terms(polynomial):
        return [[list(map(int, monomial)), str(c)] for monomial, c in polynomial.terms()]

    def quotient(relation):
        divisors = [terms(problem.nonzero[k]) for k in relation.quotient.divisors]
        return {
            "numerator": terms(relation.quotient.numerator),
            "divisors": divisors,
            "relation": relation.relation,
        }

    return {
        "method": method,
        "variables": len(problem.variables),
        "given": [quotient(relation) for relation in problem.given],
        "goal": quotient(problem.goals[0]) if problem.goals else None,
    }


def run_peer(python, jobs, limit):
    if python is None:
        return [{"solved": False, "seconds": None} for _ in jobs]
    done = subprocess.run(
        [python, PEER_SCRIPT, str(limit)], input=json.dumps(jobs), capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout)


def is_right(problem, result):
    if problem["kind"] != "minimize":
        return result.status == ("proved" if problem["expect"] == "true" else "disproved")
    if result.lower is None or result.upper is None:
        return False
    tolerance = Fraction(1, 10**6) * max(1, abs(result.upper))
    known = result.upper if problem["optimum"] is None else Fraction(problem["optimum"])
    return (
        result.upper - result.lower <= tolerance
        and result.lower - tolerance <= known <= result.upper + tolerance
    )


def corpus_rows(path, python, save):
    problems = corpus(path)
    sosproof.prove("x^2 >= 0")  # so that no timing includes the imports
    for problem in problems:
        result, seconds = tools.timed(partial(sosproof.prove, problem_text(problem)))
        if problem["expect"] == "true" and result.status == "disproved":
            print(f"{problem['name']} is listed as true, but has an exact counterexample", file=sys.stderr)
            problem["overruled"] = True
        problem |= {"right": is_right(problem, result), "status": result.status, "seconds": seconds}
        if not problem["right"] or seconds > QUICK:
            print(f"{problem['name']}: {result.status} after {seconds:.1f} s", file=sys.stderr)
        if save and result.certificate:
            result.save(save / f"{problem['name']}.cert.json")
    reports = [p for p in problems if p["family"] == "reports"]
    optima = [p for p in problems if p["kind"] == "minimize"]
    true = [p for p in problems if p not in reports + optima and p["expect"] == "true"]
    false = [p for p in problems if p["expect"] == "false"]
    peers = run_peer(python, [peer_job(problem_text(p)) for p in true], QUICK)

    def share(chosen):
        return f"{sum(p['right'] for p in chosen)} of {len(chosen)}"

    peer_count = f"{sum(peer['solved'] for peer in peers)} of {len(true)}" if python else "not run"
    yield "True problems, default limit", share(true), "", "≥ 135"
    yield "of the rest, refuted by an exact point", sum("overruled" in p for p in true), "", ""
    yield (
        f"True problems, {QUICK} s",
        sum(p["right"] and p["seconds"] <= QUICK for p in true),
        peer_count,
        "≥ 125",
    )
    for family in Counter(p["family"] for p in true):
        chosen = [(p, peer) for p, peer in zip(true, peers, strict=True) if p["family"] == family]
        theirs = sum(peer["solved"] for _, peer in chosen) if python else ""
        yield f"Family {family}", share([p for p, _ in chosen]), theirs, "≥ 90%"
    both = [
        (p["seconds"], peer["seconds"])
        for p, peer in zip(true, peers, strict=True)
        if p["right"] and peer["solved"]
    ]
    if both:
        ours, theirs = (statistics.median(times) for times in zip(*both, strict=True))
        yield (
            "Median where both solve",
            f"{ours:.3f} s ({theirs / ours:.1f}× faster)",
            f"{theirs:.3f} s",
            "≥ 3×",
        )
    yield "False problems disproved", share(false), "", "all"
    yield "False problems proved", sum(p["status"] == "proved" for p in false), "", "0"
    yield "Minima bracketed within 10⁻⁶", share(optima), "", "≥ 90%"
    yield "Family reports", share(reports), "", "all"


def longest_bits(certificate):
    proof = json.dumps(json.loads(certificate)["proof"])
    return max(int(number).bit_length() for number in re.findall("[0-9]+", proof))


def ladder_rows(python):
    for variables, degree, target in [
        (8, 4, ""),
        (10, 4, ""),
        (6, 6, ""),
        (14, 4, "≥ 30× faster, ≥ 5× smaller, ≤ 64 bits"),
    ]:
        text = f"prove {dense_form(variables, degree // 2)} >= 0"
        result, seconds = tools.timed(partial(sosproof.prove, text))
        size = len(result.certificate or b"")
        ours = (
            f"{seconds:.2f} s, {size / 1e3:.0f} kB, {longest_bits(result.certificate)} bits"
            if result
            else "undecided"
        )
        (peer,) = run_peer(python, [peer_job(text, "SOSPoly")], 60)
        theirs, ratio = "failed" if python else "not run", ""
        if peer["solved"] and result:
            theirs = f"{peer['seconds']:.1f} s, {peer['size'] / 1e3:.0f} kB, {peer['bits']} bits"
            ratio = f"{peer['seconds'] / seconds:.0f}× faster, {peer['size'] / size:.1f}× smaller"
        yield f"{variables}, {degree}", ours, theirs, ratio, target


def command_rows(folder):
    chain = parse_problem(f"minimize {rosenbrock(500)}").problem
    expanded = polynomial_text(chain.objective.numerator, chain.variables)
    within = "within 30 s and 2 GB"
    cases = [
        ("x² + 1 ≥ 2x", "prove x^2 + 1 >= 2*x", ""),
        ("Motzkin's polynomial", (tools.ROOT / "certificates/motzkin.sos").read_text(), ""),
        ("Dense form, 14 variables, degree 4", f"prove {dense_form(14, 2)} >= 0", ""),
        ("Dense form, 40 variables, degree 4", f"prove {dense_form(40, 2)} >= 0", within),
        ("Dense form, 10 variables, degree 8", f"prove {dense_form(10, 4)} >= 0", within),
        (
            "Chained Rosenbrock, 500 variables, as squares",
            f"minimize {rosenbrock(500)}",
            "bracketed within 30 s",
        ),
        (
            "Chained Rosenbrock, 500 variables, multiplied out",
            f"minimize {expanded}",
            "bracketed within 30 s",
        ),
    ]
    for name, text, target in cases:
        (folder / "problem.sos").write_text(text)
        run = tools.sosproof("prove", folder / "problem.sos", "-o", folder / "out.json", "--json")
        outcome = run.json["status"] + (
            f" in [{run.json['lower']}, {run.json['upper']}]" if run.json["lower"] else ""
        )
        checked = f"{tools.sosproof('verify', folder / 'out.json').seconds:.2f} s" if run.code == 0 else ""
        yield name, outcome, f"{run.seconds:.2f} s", f"{run.megabytes:.0f} MB", checked, target


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--corpus", type=Path, help="the problems; without it only the generated ones run")
    parser.add_argument("--peer", help="a Python that has triples")
    parser.add_argument("--save", type=Path, help="a folder for the corpus's certificates")
    parser.add_argument("--only", choices=["corpus", "ladder", "commands"])
    options = parser.parse_args()
    if options.save:
        options.save.mkdir(parents=True, exist_ok=True)
    if options.corpus and options.only in (None, "corpus"):
        rows = corpus_rows(options.corpus, options.peer, options.save)
        tools.print_table(["Measure", "sosproof", "triples", "Target"], rows)
    if options.only in (None, "ladder"):
        sosproof.prove("x^2 >= 0")
        tools.print_table(
            ["Variables, degree", "sosproof", "triples", "Ratio", "Target"], ladder_rows(options.peer)
        )
    if options.only in (None, "commands"):
        with tempfile.TemporaryDirectory() as folder:
            header = ["Through the command line", "Result", "prove", "Memory", "verify", "Target"]
            tools.print_table(header, command_rows(Path(folder)))


if __name__ == "__main__":
    main()
