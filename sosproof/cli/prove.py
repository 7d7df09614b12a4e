"""`sosproof prove`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from sosproof.cli.options import DEFAULT_TIME_LIMIT, AsJson, Output, Seed, Solver, TimeLimit

# So that a relation may start with a minus sign. Click would read the h of "-x*h >= 0" as -h.
CONTEXT = {"ignore_unknown_options": True, "help_option_names": ["--help", "-h"]}


def command(
    problem: Annotated[str, Argument(metavar='PROBLEM.sos | "RELATION"')],
    given: Annotated[
        list[str] | None, Option(metavar="RELATION", help="A hypothesis. Repeat it for more.")
    ] = None,
    degree: Annotated[
        int | None, Option(metavar="K", help="The highest degree of an identity to try.")
    ] = None,
    static: Annotated[
        bool, Option("--static", help="Allow only one identity, over the hypotheses as they are given.")
    ] = False,
    solution: Annotated[
        Path | None,
        Option("--from", metavar="SOLUTION", help="Round this numerical solution: .json, .npz or .mat."),
    ] = None,
    resolve: Annotated[
        bool, Option("--resolve", help="Search afresh if that solution does not round.")
    ] = False,
    output: Output = None,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    seed: Seed = 0,
    jobs: Annotated[int | None, Option(help="Threads for linear algebra.", show_default="1")] = None,
    solver: Solver = None,
    as_json: AsJson = False,
) -> None:
    """Prove or disprove a polynomial statement over the reals, or bracket an optimum.

    Give a problem file, a relation such as "x^2 + 1 >= 2*x", or a line such as "minimize x^4 - x".
    """
    from sosproof.cli.output import finish
    from sosproof.inputs.requests import is_file_name
    from sosproof.kernel.errors import InputError
    from sosproof.runtime.files import check_output, unused_name

    if problem.startswith("--") and problem[2:3].isalpha() and not set(problem) & set("<>"):
        raise InputError(f"there is no option {problem}. Try --help.")
    source = Path(problem) if is_file_name(problem) else None
    if source is not None and output is None and source.is_file():
        output = unused_name(source)
    if output is not None:
        check_output(output, [source, solution])
    from sosproof.api.prove import prove

    result = prove(
        source or problem,
        given or (),
        degree=degree,
        static=static,
        solution=solution,
        resolve=resolve,
        time_limit=time_limit,
        seed=seed,
        jobs=jobs,
        solver=solver,
    )
    if output is not None and result.certificate is not None:
        result.save(output)
    finish(result, as_json, None if result.certificate is None else output)
