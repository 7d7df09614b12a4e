"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

DEFAULT_TIME_LIMIT = 30.0

Output = Annotated[Path | None, Option("-o", "--output", metavar="FILE", help="Where to write the result.")]
TimeLimit = Annotated[float, Option(metavar="SECONDS", help="Time for the search and its closing check.")]
Seed = Annotated[int, Option(help="Seed of the search's random choices.")]
Jobs = Annotated[int | None, Option(help="Processes to use.", show_default="all cores")]
Solver = Annotated[
    str | None, Option(metavar="NAME", help="scs, clarabel, or any SDP solver that CVXPY has.")
]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Use the workers of this Dask scheduler.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw a picture: .png, .svg or .pdf.")]
AsJson = Annotated[bool, Option("--json", help="Print one JSON object.")]
LimitFactor = Annotated[int, Option(min=1, help="Multiply the limits on a certificate's size and cost.")]
StrictBounds = Annotated[
    bool, Option("--strict-bounds", help="Require the bound d^(2t) that the paper's appendix prints.")
]
MaxBits = Annotated[int | None, Option(min=0, help="Require that no number in the proof is longer.")]
Columns = Annotated[
    str | None, Option(metavar="A,B", help="Use only these columns: names, or numbers from 1.")
]
Exclude = Annotated[str | None, Option(metavar="A,B", help="Leave these columns out.")]
DropMissing = Annotated[bool, Option("--drop-missing", help="Leave out rows with a missing value.")]
Header = Annotated[
    bool | None,
    Option("--header/--no-header", help="Whether the first row holds names.", show_default="detected"),
]
DecimalMark = Annotated[
    str | None, Option("--decimal", metavar=".|,", help="The decimal mark.", show_default="detected")
]
Sheet = Annotated[str | None, Option(metavar="NAME", help="The sheet of an .xlsx workbook.")]
Center = Annotated[
    str | None,
    Option("--center", "--centre", metavar="WHERE", help="mean, origin, any, or a point such as 1,0.5."),
]
Covariance = Annotated[Path | None, Option(metavar="FILE", help="Measure widths by this matrix.")]
Absolute = Annotated[bool, Option("--absolute", help="Measure widths in the table's own units.")]
Phi = Annotated[str, Option(metavar="NUMBER", help="Add this to the squared half-width (Eq 32).")]
Intercept = Annotated[bool, Option(help="Whether the linear models have an intercept.")]
