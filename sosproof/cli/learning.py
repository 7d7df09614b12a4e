"""Options that `cluster` and `regress` share."""

from typing import Annotated

from typer import Option

Method = Annotated[
    str,
    Option(
        metavar="NAME",
        help="auto: the relaxation, and cheap candidates beside it. Or one source alone: relaxation, "
        "ascent, ransac, or program (the paper's own, for up to 300 rows).",
    ),
]
Polish = Annotated[bool, Option("--polish/--no-polish", help="Refine what the search finds.")]
Degree = Annotated[int | None, Option(help="Of the pseudo-distribution.", show_default="4, then higher")]
Threads = Annotated[int | None, Option("--jobs", help="Cores to use.", show_default="1 for the search")]
