import io
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from sosproof import InputError
from sosproof.inputs.tables import TableOptions, load_table
from sosproof.kernel.statements.table import Table

ROWS = [["1.5", "-2.25"], ["0.1", "4"], ["1000", "0.003"]]
EXACT = [list(map(Fraction, row)) for row in ROWS]
CLEAN = "a,b\n" + "".join(f"{a},{b}\n" for a, b in ROWS)


def cells(table):
    return [
        [Fraction(x, q) for x, q in zip(row, table.denominators, strict=True)] for row in table.numerators
    ]


@pytest.fixture
def read(tmp_path):
    def from_text(text, **options):
        (path := tmp_path / "table.csv").write_bytes(text.encode() if isinstance(text, str) else text)
        return load_table(path, TableOptions(**options))

    return from_text


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", "    "),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Survey of 2026\n\n" + CLEAN.replace("4\n", "4\n,\n\n") + "\nSource: the lab\n",
        CLEAN.replace("a,b\n", "a,b\ncm,kg\n"),
        CLEAN.replace("1000", '"1,000"').replace("-", "−").replace("0.003", "3E-3").replace("0.1", "10%"),
        "# a b\n" + CLEAN[4:].replace(",", " "),
        ",a,b\n" + "".join(f"{i},{a},{b}\n" for i, (a, b) in enumerate(ROWS)),
        "a b\n" + "".join(f"r{i} {a} {b}\n" for i, (a, b) in enumerate(ROWS)),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(read, text):
    table = read(text)
    assert (table.names, cells(table)) == (("a", "b"), EXACT)


def test_workbooks_arrays_frames_and_standard_input(read, monkeypatch):
    floats, workbook = np.array(ROWS, dtype=float), Workbook()
    for row in [["Title"], [], ["a", "b"], *floats.tolist()]:
        workbook.active.append(row)
    workbook.save(xlsx := io.BytesIO())
    np.save(npy := io.BytesIO(), floats)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    sources = ["-", floats, floats.astype(np.float32), ROWS, EXACT, pd.DataFrame(floats).assign(label="x")]
    for table in [read(xlsx.getvalue()), read(npy.getvalue()), *map(load_table, sources)]:
        assert cells(table) == EXACT


def test_columns_are_chosen_and_the_rest_recorded(read):
    text = "id,Height,kind,mass\n1,1.5,x,2\n2,2.5,y,3\n"
    assert read(text).omitted_columns == ("id", "kind")
    assert read(text, columns="mass,height").names == ("mass", "Height")
    assert read(text, exclude=[4]).omitted_columns == ("id", "kind", "mass")
    with pytest.raises(InputError, match="no column 'weight'"):
        read(text, columns="weight")


def test_missing_values_are_dropped_only_on_request(read):
    table = read(CLEAN + "NaN,1\n2,\n", drop_missing=True)
    assert (cells(table), table.omitted_rows) == (EXACT, (5, 6))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "1,2x\n", "row 5, column 'b': '2x' is not a finite number"),
        (CLEAN + "inf,2\n", "row 5, column 'a'"),
        (CLEAN + "1,NA\n", "row 5, column 'b': the value is missing"),
        (CLEAN + "1,2,3\n", "row 5 has 3 cells"),
        ("0,1\n" + CLEAN[4:], "row 1 may be a header or data"),
        ("".join(f"{i},{i * i}.5\n" for i in (1, 2, 3, 4, 5)), "may be an index"),
        ("a;b\n1.000;2\n2.500;3\n", "decimal mark or a thousands separator"),
        ("name,a\nx,1\ny,2\nTotal,3\n", "looks like a summary"),
        ("a,b\n", "no numbers"),
        ("", "empty"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04 cut short", "not a readable .xlsx"),
        (b"\x93NUMPY cut short", "not a readable .npy"),
    ],
)
def test_what_cannot_be_read_rightly_is_named(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


@pytest.mark.parametrize(
    "source", [[[1, 2], [3]], np.zeros((2, 2, 2)), np.array([[1j]]), [[1, np.nan], [2, 3]], []]
)
def test_bad_arrays_are_refused(source):
    with pytest.raises(InputError):
        load_table(source)


@pytest.mark.parametrize("bits", [0, 23, 24, 25, 47, 48, 143, 144, 500])
def test_second_moments_are_exact_at_the_edges_of_a_digit(bits):
    rows = [[2**bits - 1, -(2**bits), 1 - 2**bits]] * (2**14 + 1 if bits < 50 else 3) + [[1, 2, 3]]
    table = Table(("a", "b", "c"), np.array(rows, dtype=object), (1, 1, 1))
    expected = [[sum(row[i] * row[j] for row in rows) for j in range(3)] for i in range(3)]
    assert (table.second_moment * len(rows)).tolist() == expected
