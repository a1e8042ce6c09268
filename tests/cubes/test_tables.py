import pytest

from hyperskin_lit.cubes import Row, read_table
from hyperskin_lit.errors import FileError

CELLS = {"input": "é 1.png", "cube": "a,b.mat", "mask": "", "subject": "007"}


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "pairs.csv").write_bytes(text.encode(encoding))
        return read_table(tmp_path / "pairs.csv", columns=list(CELLS), required=["input", "cube"])

    return read


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('input,cube,subject\né 1.png,"a,b.mat",007', 2),
        ("\ufeffsep=;\r\n Input ;CUBE;Subject;;\r\n;;;;\r\n\r\né 1.png ; a,b.mat;007;;\r\n", 5),
        ('"Study, 2\rsubject\tcube\tinput\tmask\r007\ta,b.mat\té 1.png\r', 3),
        ("# needs, input, cube, mask, subject\ninput;cube;subject\né 1.png;a,b.mat;007\n", 3),
        ('#,task,input,cube,subject\n1,"two\nlines",é 1.png, "a,b.mat",007\n', 2),
        ("input;cube;subject\n# first visit\né 1.png;a,b.mat;007\n", 3),
    ],
)
def test_tables_as_people_save_them(read, text, line):
    assert read(text) == [Row(line, CELLS)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("a.png,a.mat\n", "no header"),
        ("input,cube\n", "no rows"),
        ("input,notes\na,b\n", "no column 'cube'"),
        ("input,cube,subjects\na,b,c\n", "'subjects' but no 'subject'"),
        ("input,cube,Mask path\na,b,c\n", "'mask path' but no 'mask'"),
        ("input,cube,Cube\na,b,c\n", "'cube' twice"),
        ("input,cube\na,b\nc,\n", "line 3, has no 'cube'"),
        ("input,cube\na,1,b\n", "line 2, has more cells"),
        ('input,cube,notes\na,b,"open\nc,d,e\n', "line 2, cannot be split"),
    ],
)
def test_refusals(read, text, message):
    with pytest.raises(FileError, match=message):
        read(text)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_other_encodings(read, encoding):
    with pytest.raises(FileError, match="in UTF-8"):
        read("input,cube\né.png,a.mat\n", encoding)
