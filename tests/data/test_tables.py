"""Small tables as people type them: the right cells, or a refusal that names the doubt."""

import numpy as np
import pandas as pd
import pytest

from k2n.data.tables import read_table
from k2n.errors import InputError

NAN = np.nan
TABLES = {
    "units row": ("L,T\nm,s\n1,2\n3,4\n", {"L [m]": [1, 3], "T [s]": [2, 4]}),
    "units in brackets": ("id n L\n(-) (cm)\na 1 2\nb 3 4\n", {"n": [1, 3], "L [cm]": [2, 4]}),
    "units twice": ("L [m],T\nm,s\n1,2\n", {"L [m]": [1], "T [s]": [2]}),
    "names that are also units": ("Kepler, planets\na,T\n1,2\n", {"a": [1], "T": [2]}),
    "trailing comments": ("x y\n1 2 # run 1\n3 4 #again\n", {"x": [1, 3], "y": [2, 4]}),
    "comment below the names": ("# x y\n# by my own code\n1 2\n", {"x": [1], "y": [2]}),
    "vizier": (
        "#Column\tP\t(F6.3)\t1\n\nP;V\nd;\n---;---\n1.500;16.507\n2.000;  \n#END#\n",
        {"P [d]": [1.5, 2], "V": [16.507, NAN]},
    ),
    "gap": ("a   b   c\n1   10  5\n2       6\n3   30\n", {"b": [10, NAN, 30], "c": [5, 6, NAN]}),
    "names with spaces": ("arm length  swing time\n1  2\n", {"arm length": [1], "swing time": [2]}),
    "thousands points": ("a;T\n0,5;365\n1,5;1.033\n2;1.200.000\n", {"T": [365, 1033, 1.2e6]}),
    "thousands commas": ('a,T\n0.5,"1,033"\n1,"2,000.5"\n', {"T": [1033, 2000.5]}),
    "decimal commas": ("a;T\n1;1,033\n2;365\n", {"T": [1.033, 365]}),
    "spreadsheet errors": ("a,b\n1,#N/A\n2,3\n", {"b": [NAN, 3]}),
}


def read(folder, text):
    (folder / "table.txt").write_text(text, "utf-8")
    return read_table(folder / "table.txt")


@pytest.mark.parametrize("case", TABLES)
def test_the_cells_are_those_that_a_person_reads(tmp_path, case):
    text, expected = TABLES[case]
    table = read(tmp_path, text)
    np.testing.assert_array_equal(table[list(expected)].to_numpy(float).T, list(expected.values()))
    assert not table.attrs["warnings"]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("name,a,b\nx,1,2\ny,3,4\nTotal,4,6\n", "line 4: left out, as 'Total'"),
        ("a;b\n1,0;2\n3,0;4\nMean:;3\n\nFrom the lab book\n", "line 4: left out, as 'Mean:'"),
        ("a b\n1.0 2\n3 4.000\n77\n", "1 row(s) with too few values, from line 4"),
    ],
)
def test_a_row_that_is_no_measurement_is_left_out_with_a_warning(tmp_path, text, warning):
    table = read(tmp_path, text)
    assert table[["a", "b"]].to_numpy().tolist() == [[1, 2], [3, 4]]
    assert warning in table.attrs["warnings"][-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a;T\n1;365\n2;1.033\n", "line 3: the point in '1.033' could mark decimals or thousands"),
        ("arm length time\n1 2\n3 4\n", "line 1: there are more names than the 2 values"),
        ("# %ECSV 1.0\n# ---\n# datatype: [\na b\n1 2\n", "Cannot read"),
    ],
)
def test_what_is_in_doubt_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_a_workbook_keeps_its_row_numbers_and_a_damaged_one_is_refused(tmp_path):
    cells = [["Pendulum", None], [None, None], ["L", "T"], ["m", "s"], [1, 1.033], [2, 365]]
    pd.DataFrame(cells).to_excel(tmp_path / "a.xlsx", header=False, index=False)
    assert read_table(tmp_path / "a.xlsx")["T [s]"].to_dict() == {5: 1.033, 6: 365}
    (tmp_path / "b.xlsx").write_bytes((tmp_path / "a.xlsx").read_bytes()[:900])
    with pytest.raises(InputError, match="b.xlsx as a workbook"):
        read_table(tmp_path / "b.xlsx")
