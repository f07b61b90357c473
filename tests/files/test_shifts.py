import numpy as np
import pytest

from srlab import InputError
from srlab.files import read_shifts

EXPECTED = [[0, 0], [-0.25, 0.5], [2, 1.125]]


def table(tmp_path, content):
    path = tmp_path / "shifts.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "content",
    [
        "0,0\n-0.25,0.5\n2,1.125",
        "0, 0\r\n-.25, +0.5\r\n2., 1.125e0\r\n",
        "  0   0\n-0.25   0.5\n 2   1.125\n",
        "0\t0\r-0.25\t0.5\r2\t1.125\r",
        "0;0\n-0,25;0,5\n2;1,125\n",
        "0 0\n-0,25 0,5\n2,0 1,125\n",
        '"0","0"\n"-0,25","0,5"\n"2","1,125"\n',
        "\ufeffdx,dy\n0,0\n0.5,\u22120.25\n1.125,2\n",
        "dy, dx\n\n0,0\n,\n-0.25,0.5\n2,1.125\n,\n\n",
        "row\tcol\n0\t0\n-0.25\t0.5\n2\t1.125\n",
        "X;Y\n0;0\n0,5;-0,25\n1,125;2\n",
        "Shift X (px),Shift Y (px),note\n0,0,first\n0.5,-0.25\n1.125,2,windy\n",
        "xOffset,yOffset\n0,0\n0.5,-0.25\n1.125,2\n",
        "sep=;\nStage positions;;\n;;\n;dx;dy\n;0;0\n;0,5;-0,25\n;1,125;2\n",
        "Shifts in x, y\ndy,dx\n0,0\n-0.25,0.5\n2,1.125\n",
        "Stage positions\n0,0\n-0.25,0.5\n2,1.125\n",
        ",0,0,\n,-0.25,0.5,\n,2,1.125,\n",
        ",dx,dy\n0,0,0\n1,0.5,-0.25\n2,1.125,2\n",
        "# dx dy\n0 0\n# bumped the table\n0.5 -0.25  # windy\n1.125 2\n",
        "file,dy,dx\nf1.png,0,0\nf10.png,2,1.125\nf2.png,-0.25,0.5\n",
        "Décalages\ndy;dx\n0;0\n-0,25;0,5\n2;1,125\n".encode("cp1252"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, content):
    np.testing.assert_array_equal(read_shifts(table(tmp_path, content)), EXPECTED)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "holds no shifts"),
        ("dx,dy\n", "holds no shifts"),
        ("1,0,0\n2,0.5,0.25\n", "line 1: 3 cells .* no header"),
        ("0,0\n0,5,0,25\n", "line 2: 4 cells .* semicolons"),
        ("dx,dy\n0,0\n0,5,0,25\n", "line 3: 4 cells .* semicolons"),
        ("a,b\n0,0\n", "line 1: 'a, b' does not say which column is vertical"),
        ("x,y,dx,dy\n1,1,0,0\n", "columns 'y' and 'dy' for one axis"),
        ("0,0\ndx,dy\n1,1\n", "line 2: the header must stand above"),
        ("0,0\n0.5\n1,1\n", "line 2: a shift is missing"),
        ("dx,dy\n0,0\n,1\n", "line 3: a shift is missing"),
        ("dx,dy\n#DIV/0!,0\n1,1\n", "line 2: '#DIV/0!' is not a number"),
        ("0,0\nnan,1\n", "line 2: 'nan' is not a number"),
        ("frame,dx,dy\n1,0,0\nTotal,0,0\n", "line 3: 'Total' is no frame"),
        ("dx\tdy\n0\t0\n".encode("utf-16"), "save it as CSV in UTF-8"),
    ],
)
def test_an_unclear_table_is_refused_with_its_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=rf"shifts\.csv.*{cause}"):
        read_shifts(table(tmp_path, content))


def test_a_missing_table_is_named(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv cannot be read"):
        read_shifts(tmp_path / "absent.csv")
