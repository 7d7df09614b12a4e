"""Runs triples for bench_prover.py, in the Python that has it: jobs on standard input, results on output."""

import json
import multiprocessing
import os
import re
import sys
import time

import sympy
from triples import SOSPoly, sum_of_squares


def expression(quotient, symbols):
    def polynomial(terms):
        return sympy.Poly.from_dict({tuple(m): sympy.Rational(c) for m, c in terms}, symbols).as_expr()

    return polynomial(quotient["numerator"]) / sympy.Mul(*map(polynomial, quotient["divisors"]))


def warm_up():
    a, b, c = sympy.symbols("a b c")
    for method in ("LinearSOS", "SDPSOS"):
        sum_of_squares(a**4 + b**4 + c**4 - a * b * c * (a + b + c), methods=[method])


def solve(job, limit, pipe):
    """Strict relations are passed as weak ones and != is dropped, as triples knows no others."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.set_int_max_str_digits(0)
    symbols = sympy.symbols(f"x:{job['variables']}")
    given = [(each["relation"], expression(each, symbols)) for each in job["given"]]
    goal = expression(job["goal"], symbols) if job["goal"] else sympy.Integer(-1)
    warm_up()  # a forked process is slow until it has copied the pages that it writes to
    pipe.send("started")
    started = time.perf_counter()
    if job["method"] == "SOSPoly":
        program = SOSPoly(goal, symbols, [1])
        found = program.as_solution() if program.solve() is not None else None
    else:
        inequalities = [value for relation, value in given if relation in (">=", ">")]
        equations = [value for relation, value in given if relation == "="]
        found = sum_of_squares(goal, inequalities, equations, time_limit=limit)
    pipe.send({"solved": found is not None, "seconds": time.perf_counter() - started})
    if found is not None and job["method"] == "SOSPoly":
        text = str(found.solution)
        pipe.send({"size": len(text), "bits": max(int(n).bit_length() for n in re.findall("[0-9]+", text))})


def attempt(job, limit):
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=solve, args=(job, limit, sender))
    child.start()
    sender.close()
    outcome = {"solved": False, "seconds": None}
    try:
        receiver.recv()
        if receiver.poll(limit):
            outcome |= receiver.recv()
            outcome |= receiver.recv()
    except EOFError:  # it had no more to say, or it raised
        pass
    child.kill()
    child.join()
    return outcome


if __name__ == "__main__":
    warm_up()  # so that no timing includes the imports
    print(json.dumps([attempt(job, float(sys.argv[1])) for job in json.load(sys.stdin)]))
