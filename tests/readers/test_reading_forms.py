"""A table gives the same result however it was saved."""

import bz2
import csv
import gzip
import io
import lzma
import os
import pickle
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from conftest import DATASETS, FROZEN

from fuzzy_gbml import DataWarning, read_table
from fuzzy_gbml.readers import read_training_table
from fuzzy_gbml.utils.limits import LIMITS

CLEAN = """\
Länge (mm),mass,coat,grade
12.5,3.25,wax,sound
14.0,,None,sound
11.75,2.5,oil,sound
13.0,3.0,wax,sound
21.5,8.5,oil,too dry
19.25,9.75,None,too dry
22.0,7.0,oil,too dry
20.5,8.25,wax,too dry
"""
ROWS = list(csv.reader(io.StringIO(CLEAN)))
BODY = CLEAN.partition("\n")[2]
GERMAN = CLEAN.replace(",", ";").replace(".", ",")
EXPECTED = pd.read_csv(io.StringIO(CLEAN), keep_default_na=False, na_values=[""])


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def workbook(**sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


CELLS = [ROWS[0], *EXPECTED.astype(object).where(EXPECTED.notna(), None).to_numpy().tolist()]
ARFF = """\
% seeds
@RELATION 'dry seeds'
@ATTRIBUTE 'Länge (mm)' NUMERIC % measured twice
@attribute "mass"\treal
@Attribute coat {wax, 'oil',
   None}
@attribute grade {sound,'too dry'}

@DATA
% first batch
""" + BODY.replace(",,", ",?,").replace("too dry", "'too dry'").replace("wax", '"wax"')
KEEL = """\
@relation seeds
@attribute Länge (mm) real[0.0,99.0]
@attribute mass [2.5, 9.75]
@attribute coat{wax, oil, None}
@attribute grade {sound, too dry}
@inputs Länge (mm), mass, coat
@outputs grade
@data
""" + BODY.replace(",,", ",<null>,").replace(",", ", ").replace("\n", " \n")

FORMS = {
    "clean": CLEAN,
    "semicolons and decimal commas": GERMAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "aligned with spaces": written([[c or "?" for c in r] for r in ROWS], delimiter=" ").replace(
        "0 ", "0    "
    ),
    "quoted decimal commas": written([[cell.replace(".", ",") for cell in row] for row in ROWS]),
    "all quoted": written(ROWS, quoting=csv.QUOTE_ALL),
    "single quotes": CLEAN.replace("too dry", "'too dry'"),
    "spaces around cells": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "sep line": "sep=;\n" + GERMAN,
    "title": "Seed trial, spring\n\n" + CLEAN,
    "padded titles": "Seed trial;;;\nYear;2024;;\n;;;\n" + GERMAN,
    "comments": "# exported 2024-01-02\n# by: lab 3\n" + CLEAN,
    "group names": "size,size,other,other\n" + CLEAN,
    "units row": CLEAN.replace("grade\n", "grade\nmm,g,,\n"),
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\n21", "\n\n  \n,,,\n21") + ",,,\n,,\n\n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator on rows": CLEAN.replace("d\n", "d,\n").replace("y\n", "y,\n"),
    "trailing separator on header": CLEAN.replace("grade", "grade,"),
    "trailing separator on one row": CLEAN.replace("sound\n", "sound,\n", 1),
    "empty first column": written([["", *row] for row in ROWS]),
    "totals": CLEAN + "Total,42.25,,\n",
    "totals in every column": CLEAN + ",,,\nTotal:,42.25,8,8\n",
    "case and spaces": CLEAN.replace("wax,sound", "WAX , Sound", 1),
    "full stop after a label": CLEAN.replace("wax,sound", "wax,sound.", 1),
    "empty quoted line": CLEAN + '""',
    "unit in each cell": written([ROWS[0], *([f"{a} mm", *rest] for a, *rest in ROWS[1:])]),
    "decomposed accent": CLEAN.replace("ä", "a\u0308"),
    **{
        f"missing as {mark}": CLEAN.replace(",,", f",{mark},")
        for mark in ["?", " ? ", "NA", "n/a", "#N/A", "NULL", "-", ".", "None", "#DIV/0!"]
    },
    **{
        encoding: GERMAN.encode(encoding)
        for encoding in ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
    },
    "workbook": workbook(data=CELLS),
    "workbook of text": workbook(data=[line.split(";") for line in GERMAN.splitlines()]),
    "workbook with a cover": workbook(
        cover=[["Read me"], ["Seeds"]], data=[["Trial"], [], *([None, *row] for row in CELLS)]
    ),
    "gzip": gzip.compress(GERMAN.encode("cp1252")),
    "footnotes": CLEAN + ",,,\n,checked by,a second,reader\n\nSource: the seed lab\n",
    "underlined header": CLEAN.replace("grade\n", "grade\n---,---,---,---\n"),
    "Orange": CLEAN.replace("grade\n", "grade\nc,c,d,d\n,,,class\n").replace(",", "\t"),
    "aligned with tabs": CLEAN.replace(",,", ",?,").replace(",", "\t").replace("0\t3", "0\t\t3"),
    "R's row names": written(
        [ROWS[0], *([str(90 - i), *r] for i, r in enumerate(ROWS[1:]))], quoting=csv.QUOTE_ALL
    ),
    "ARFF": ARFF,
    "ARFF with tight comments": ARFF.replace("sound\n", "sound%seen twice\n"),
    "ARFF with a weighted attribute": ARFF.replace("\treal", " real {0.5}"),
    "KEEL": KEEL,
    "KEEL without roles": KEEL.replace("@inputs", "%").replace("@outputs", "%"),
}


def X_and_y(table):
    return table.X, table.y


def assert_table(table, expected):
    X, y = table if isinstance(table, tuple) else (table.X, table.y)
    whole = X.assign(**{y.name: y})
    pd.testing.assert_frame_equal(whole, expected, check_dtype=False, check_categorical=False)


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_clean_table(read, form):
    assert_table(read(FORMS[form]), EXPECTED)


@pytest.mark.parametrize("path", sorted(DATASETS.glob("*.csv")), ids=lambda path: path.stem)
def test_data_sets_read_as_in_pandas_and_lose_no_column(path):
    table = read_training_table(path)
    assert_table(table, pd.read_csv(path))
    assert table.notes == []


@pytest.mark.parametrize("text", [BODY, "Seed trial\n" + BODY, GERMAN.partition("\n")[2]])
def test_no_header(read, text):
    assert_table(read(text), EXPECTED.set_axis([f"column_{i}" for i in (1, 2, 3, 4)], axis=1))


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("0,1,2\n5,6,0\n7,8,1\n", ["column_1", "column_2"], 3),
        ("0,1,2,class\n" + "5,6,1,a\n7,8,1,b\n" * 3, ["0", "1", "2"], 6),
        ("age,2023,2024,class\n" + "5,6,1,a\n7,8,1,b\n" * 3, ["age", "2023", "2024"], 6),
        ("cap,odour,class\n" + "x,n,e\nb,p,p\n" * 3, ["cap", "odour"], 6),
        ("x,n,e\nb,p,p\n" * 3, ["column_1", "column_2"], 6),
        ("?,?,a\n" + "1,2,a\n3,4,b\n" * 3, ["column_1", "column_2"], 7),
        (",,,a\n" + "1,2,3,a\n3,4,5,b\n" * 3, ["column_1", "column_2", "column_3"], 7),
        ("a,a,,a.1,y\n1,2,3,4,u\n", ["a", "a.2", "Unnamed: 2", "a.1"], 1),
        ('"x" "y"\n"1" 0.5 "a"\n"2" 0.7 "b"\n', ["row names", "x"], 2),
        ("a,b,c,d,y\n1,,,,u\n2,3,4,5,v\n6,7,8,9,u\n", ["a", "b", "c", "d"], 3),
        ("a,b,c,y\n" + "1,,,u\n,3,,v\n" * 3, ["a", "b", "c"], 6),
        ("c,s,y\ngreen,XL,c\n" + "red,M,a\nblue,S,b\n" * 3, ["c", "s"], 7),
        (",s,y\n0,XL,c\n" + "1,M,a\n0,S,b\n" * 3, ["Unnamed: 0", "s"], 7),
        ("a,b,y\nND,ND,c\n" + "1.5,2,a\n3.5,4,b\n" * 3, ["a", "b"], 7),
        ("sex,size,y\nm,s,g\n" + "f,M,a\nf,L,b\n" * 3, ["sex", "size"], 7),
        (
            "5.5,green,XL,c\n" + "1.5,red,M,a\n2.5,blue,S,b\n" * 3,
            [f"column_{i}" for i in (1, 2, 3)],
            7,
        ),
        ("0,1,2\n" + "0.5,0.25,0\n0.75,0.1,1\n" * 5, ["0", "1"], 10),
        ("A,,B,,y\nu,v,u,v,\n" + "1,2,3,4,a\n" * 4, ["A u", "A v", "B u", "B v"], 4),
        ("a,b,y\n" + "a,b,y\nb,a,n\n" * 3, ["column_1", "column_2"], 7),
    ],
)
def test_header_is_told_from_data(read, text, names, n_rows):
    X = read(text, keep=names).X
    assert (list(X), len(X)) == (names, n_rows)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1.234,5", "12", "1.000"], [1234.5, 12, 1000]),
        (["1,234.5", "12", "1,000"], [1234.5, 12, 1000]),
        (["1 234,5", "1\u00a0000", "−2"], [1234.5, 1000, -2]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["1.125", "1.250"], [1.125, 1.25]),
        ([".400", "1e-3", "+5."], [0.4, 0.001, 5]),
        (["$1,200.50", "-$3.25"], [1200.5, -3.25]),
        (["(1,200.50)", "3.25-", "2"], [-1200.5, -3.25, 2]),
        (["($1.50)", "$3.25"], [-1.5, 3.25]),
        (["12,5%", "7%"], [12.5, 7]),
        ([f"{hour}:00:30" for hour in range(30)], [3600 * hour + 30 for hour in range(30)]),
        (["1"] * 300 + ["2,5"], [1] * 300 + [2.5]),
    ],
)
def test_numbers(read, cells, expected):
    assert read("x;y\n" + "".join(f"{cell};a\n" for cell in cells)).X["x"].tolist() == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["10", "20", "", "10"], [10, 20, 10]),
        (["TRUE", "false", "True"], [True, False, True]),
        (["+", "-", "+"], ["+", "-", "+"]),
        (["1", "2", "3+"], ["1", "2", "3+"]),
        (["None", "mild", "Mild", "mild"], ["None", "mild", "mild", "mild"]),
        (["01", "02", "1"], ["01", "02", "1"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["1", "1-", "(3)"], ["1", "1-", "(3)"]),
        (["3.5", "4", "4.5"], [3.5, 4.0, 4.5]),
        (["1", "-", "2"], [1, 2]),
        (["1", "None", "2"], ["1", "None", "2"]),
        (["NA", "EU", "AS", ""], ["NA", "EU", "AS"]),
        (["NA", "YES", "NO"], ["YES", "NO"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["AA"] * 90 + ["Aa"] * 9 + ["aa"], ["AA"] * 90 + ["Aa"] * 9 + ["aa"]),
        (["hid", "hId", "had", "hAd"] * 2, ["hid", "hId", "had", "hAd"] * 2),
        (["yes", "Yes", "YES ", "no", "No"] * 3, ["yes", "yes", "yes", "no", "no"] * 3),
        (["CA"] * 30 + ["ca", "NY"], ["CA"] * 31 + ["NY"]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_labels_keep_their_natural_type(read, cells, expected):
    labels = read("x,y\n" + "".join(f"1.5,{cell}\n" for cell in cells)).y.tolist()
    assert labels == expected
    assert list(map(type, labels)) == list(map(type, expected))


@pytest.mark.parametrize(
    "cells",
    [
        ["2", "3", "4", "5more"],
        ["0", "1", "2", "3+"],
        ["A11", "A12"],
        ["1", "1-", "2", "2-"],
        ["1st", "2nd", "3rd", "crew"],
    ],
)
def test_a_scale_with_text_is_categorical(read, cells):
    X = read("x,y\n" + "".join(f"{cell},a\n" for cell in cells * 5)).X
    assert X["x"].tolist() == cells * 5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN.replace("8.5", "8.5kg"), r"table\.txt: line 6, column 'mass': '8\.5kg'"),
        ("Title\n\n" + CLEAN.replace("\n21.5", '\n\n1,1,"a\nb",sound\nbig'), "line 11, .*'big'"),
        (CLEAN.replace("12.5", "about 12"), "line 2, .*'about 12'"),
        (BODY.replace("12.5", "about 12"), "line 1, .*'about 12'"),
        ("x,y\n" + "1,a\n2,b\n" * 9 + "two,a\n", "line 20, column 'x': 'two'"),
        ("x,y\n" + "1,1\n2,2\n" * 9 + "2,2x\n", "line 20, column 'y': '2x'"),
        ("x,y\n1.5 kg,a\n2.5 kg,b\n300 g,a\n", "line 4, column 'x': '300 g'"),
        ("x,y\n" + "".join(f"{i}.5,a\n<{i},b\n>{i},b\n" for i in range(20)), "line 3, .*'<0'"),
        (CLEAN.replace("8.5", "inf"), "line 6, column 'mass': the value is infinite"),
        (GERMAN.replace("8,5", "8.5"), "line 6, .*decimal="),
        ("x;y\n950;a\n1.169;b\n", "line 3, .*decimal="),
        ("x\ty\n1,250\ta\n1,169\tb\n", "line 2, .*decimal="),
        (CLEAN.replace("2.5,oil,", "2.5,"), "line 4 has 3 cells"),
        (CLEAN.replace("3.25,wax,", "3.25,"), "line 2 has 3 cells"),
        (CLEAN.replace("\n", ",\n").replace("2.5,oil,", "2.5,"), "line 4 has 3 cells"),
        (CLEAN.replace("11.75", "11,75"), "line 4 has 5 cells"),
        (CLEAN.replace("2.5,oil,", "2.5,").replace("21.5", "21,5"), "line 4 has 3 cells"),
        (CLEAN + "1," * 259 + "a\n", "line 10 has 260 cells"),
        (CLEAN + "20.5", "line 10 has 1 cell,"),
        (CLEAN.replace("oil,too", 'oil,"too', 1), "line 6 has an unclosed quote"),
        ("3,7,odd\n" + "1,2,a\n3,4,b\n" * 3, "line 1 .*header=True or header=False"),
        (workbook(s=[["x", "y"], [1.5, "a\nb"], [2, "a"], ["3kg", "b"]]), "row 4, column 'x'"),
        (ARFF.replace("8.5", "heavy"), "line 15, column 'mass'"),
        (ARFF.replace("8.5,", ""), "line 15 has 3 cells"),
        ("x,n,y\n" + "1,a,u\n" * 9 + '2,pipe 5", bore 3",v\n', "line 11 has 4 cells"),
        ("x,n,y\n" + "1,a,u\n" * 9 + '2,"big,u\n3,"small,v\n', "line 11 has an unclosed quote"),
        ("x,n,y\nabout,some,c\n" + "1.5,2,a\n3.5,4,b\n" * 6, "line 2, column 'x': 'about'"),
        ("1,2,3,rare\n" + "5,1,7,a\n6,9,2,b\n" * 3, "line 1 could be column names or data"),
        ("a\tb\ty\n1\t\tu\n2\t\t3\tv\n1\t2\tu\n", "line 3 has 4 cells"),
        (ARFF.replace("8.5,oil", "8.5,tar"), "line 15, column 'coat': 'tar' is not among"),
        (ARFF.replace("\treal", " relational"), "relational"),
        (gzip.compress(CLEAN.encode())[:-20], "gzip file is damaged"),
        (bz2.compress(CLEAN.encode()), "a bzip2 file.*Unpack"),
        (lzma.compress(CLEAN.encode()), "an xz file"),
        (EXPECTED.to_json(), "JSON.*read_json"),
        (EXPECTED.to_html(), "an HTML page"),
        (pickle.dumps(EXPECTED), "a pickle"),
        (b"SQLite format 3\0" + bytes(99), "SQLite"),
        ("1 1:0.5 3:2\n-1 2:1 3:0.1\n", "LIBSVM"),
        (ARFF.replace("@DATA", ""), "no @data"),
        (KEEL.replace("real[", "blob "), "line 2 is no declaration"),
        ("", "empty"),
        ("a,b,c\n", "no rows"),
        ("a\n1\n2\n", "only one column"),
        ("a,b\n1,\n2,\n", "no labels"),
        (b"PK\x03\x04 and no more", "a zip archive"),
        (bytes(range(32)) * 20, "not text"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_fault_is_named(read, content, message):
    with pytest.raises(ValueError, match=message):
        read(content)


def test_notes_say_what_was_changed(read):
    notes = read(CLEAN.replace("wax,sound", "wax,SOUND", 1) + "1,2,oil,?\n3,4,oil,\n,,,\n").notes
    assert notes == [
        "Skipped 1 empty row below the table.",
        "Left out 2 rows with no label.",
        "In 'grade', read 'SOUND' as 'sound'. tidy=False keeps them apart.",
    ]
    assert "read 'oil ' as 'oil'." in read(CLEAN.replace("oil", "oil ", 1)).notes[0]


def test_options_override_what_is_found(read):
    X, y = X_and_y(read(CLEAN, target="COAT", ignore="mass,4", categorical=[0]))
    assert (list(X), y.name, X.dtypes.iloc[0]) == (["Länge (mm)"], "coat", "category")
    assert read(CLEAN, ignore="grade").y.name == "coat"
    assert read("x;y\n950;a\n1.169;b\n", decimal=",").X["x"].tolist() == [950, 1169]
    assert read("x:y\n1:a\n", separator=":").y.tolist() == ["a"]
    assert read("0,1\n5,6\n", header=True).y.name == "1"
    assert read(CLEAN.encode("cp850"), encoding="cp850").X.columns[0] == "Länge (mm)"
    assert_table(read(workbook(old=CELLS[:3], new=CELLS), sheet="new"), EXPECTED)
    with pytest.raises(ValueError, match=r"no column 'grad'\. Did you mean 'grade'"):
        read(CLEAN, target="grad")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Temperature (°C)", "état", "très élevé", "faible"]),
        ("cp1252", ["Größe", "Qualität", "mäßig", "übel"]),
        ("cp1252", ["año", "price €", "sí", "café"]),
        ("cp1252", ["price in £", "area m²", "ja", "nej då"]),
        ("cp1251", ["x", "y", "здоров", "болен"]),
        ("cp1251", ["вік", "стан", "хворий", "здоровий"]),
        ("gb18030", ["身高", "诊断", "健康", "患病"]),
        ("cp932", ["身長", "診断", "健康", "病気"]),
    ],
)
def test_legacy_encodings(read, encoding, words):
    rows = [words[:2], *([i * 1.25, words[2 + i % 2]] for i in range(20))]
    table = read(written(rows).encode(encoding))
    (X, y), notes = X_and_y(table), table.notes
    assert [*X, y.name, *y[:2]] == words
    assert "encoding=" in notes[0]


@pytest.mark.parametrize("note", ["plain", "two\nlines"])
def test_text_that_first_shows_late_in_a_file(read, note):
    late = ["1"] * 400 + ["None", "few", "many"] * 200
    frame = pd.DataFrame({"x": np.arange(1000) / 4, "late": late, "note": note, "y": late[::-1]})
    assert_table(read(frame.to_csv(index=False)), frame)
    with pytest.raises(ValueError, match="has 3 cells"):
        read(frame.to_csv(index=False).replace("\n200.0,", "\n"))


def test_a_column_with_more_values_than_any_model_takes(read):
    frame = pd.DataFrame({"who": [f"P{i}" for i in range(25_000)], "x": 0.5, "y": "a"})
    assert_table(read(frame.to_csv(index=False), keep="who"), frame)
    assert list(read(frame.to_csv(index=False)).X) == ["x"]


def test_an_accent_far_into_a_file(read):
    text = "x,y\n" + "1.5,a\n" * 1_000_000 + "2.5,très élevé\n"
    assert {read(text.encode(name)).y.iloc[-1] for name in ("utf-8", "cp1252")} == {"très élevé"}


def test_a_label_merged_down_its_rows(read):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in CELLS:
        book.active.append(row)
    book.active.merge_cells("D2:D5")
    book.save(data)
    assert_table(read(data.getvalue()), EXPECTED)


def test_keel_roles_and_numeric_looking_categories(read):
    X, y = X_and_y(
        read(
            "@relation r\n@attribute c {1,2}\n@attribute a{0, 1}\n@attribute b integer [1,9]\n"
            "@attribute z real\n@input a, b\n@output c\n@data\n1, 0, 5, .4\n2, 1, 7, .5\n"
        )
    )
    assert (X.to_dict("list"), y.tolist()) == ({"a": [0, 1], "b": [5, 7]}, [1, 2])
    assert X["a"].dtype == "category"


def test_sparse_arff_and_declared_values(read):
    X, y = X_and_y(
        read(
            "@relation r\n@attribute a numeric\n@attribute g "
            "{AA,Aa,NA}\n@attribute c {n,'it\\'s, 5%'}"
            "\n@data\n{0 2.5, 2 'it\\'s, 5%'}\n{1 Aa}\n1,NA,n\n"
        )
    )
    assert X.to_dict("list") == {"a": [2.5, 0, 1], "g": ["AA", "Aa", "NA"]}
    assert y.tolist() == ["it's, 5%", "n", "n"]


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_pipe():
    out, into = os.pipe()
    os.write(into, CLEAN.encode())
    os.close(into)
    assert_table(read_table(f"/dev/fd/{out}"), EXPECTED)
    os.close(out)


def test_limits(read, monkeypatch):
    book, far = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = 1
    book.save(far)
    with pytest.raises(ValueError, match="cells in a sheet is past the limit"):
        read(far.getvalue())
    with pytest.raises(ValueError, match="features is past the limit"):
        read("a," * 60_000 + "y\n" + "1," * 60_000 + "u\n")

    packed = io.BytesIO(FORMS["workbook"])
    with zipfile.ZipFile(packed, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/filler", bytes(200_000))
    monkeypatch.setitem(LIMITS, "bytes in an unpacked workbook", 100_000)
    with pytest.raises(ValueError, match="unpacked workbook is past the limit"):
        read(packed.getvalue())
    monkeypatch.setitem(LIMITS, "bytes in a file", 100)
    with pytest.raises(ValueError, match="bytes in a file is past the limit"):
        read(CLEAN)


N = 120
RANDOM = np.random.default_rng(0)
DAYS = pd.date_range("2023-01-25", periods=12, freq="11D").repeat(10)


@pytest.mark.parametrize(
    ("name", "values", "is_left_out"),
    [
        ("n", np.arange(N), True),
        ("n", RANDOM.permutation(N) + 500, True),
        ("n", np.sort(RANDOM.choice(3 * N, N, replace=False)), True),
        ("n", np.r_[1001:1061, 5001:5061], True),
        ("n", np.r_[1:61, 1:61], True),
        ("PatientID", RANDOM.integers(10**8, size=N), True),
        ("account number", RANDOM.integers(10**8, size=N), True),
        ("who", [f"P-{i}" for i in range(N)], True),
        ("remark", [f"seen by the nurse on ward {i % 70}" for i in range(N)], True),
        ("seen", DAYS.strftime("%Y-%m-%d"), True),
        ("seen", DAYS.strftime("%d.%m.%Y %H:%M"), True),
        ("seen", DAYS.strftime("%b %d, %Y"), True),
        ("visit_date", DAYS.strftime("%Y%m%d"), True),
        ("EmployeeNumber", np.sort(RANDOM.choice(2 * N, N, replace=False)), True),
        ("idnum", np.arange(N) // 2 * 3, True),
        ("subject", np.arange(N) // 30, True),
        ("temperature", RANDOM.permutation(N) + 20, False),
        ("temperature", np.arange(N) + 20, False),
        ("finish_time", [f"{2 + i % 3}:{i % 60:02}:{i % 47:02}" for i in range(N)], False),
        ("revenue_to_date", RANDOM.integers(7 * 10**8, 10**9, N), False),
        ("fertilizer", ["10-10-10", "20-20-20", "14-35-14"] * 40, False),
        ("subject", ["maths", "art", "music", "sport"] * 30, False),
        ("student_number", RANDOM.integers(15, 40, N), False),
        ("income", np.sort(RANDOM.choice(90_000, N, replace=False)), False),
        ("dose", np.linspace(0, 1, N), False),
        ("hour", np.arange(N) % 24, False),
        ("year", RANDOM.integers(1990, 2024, N), False),
        ("body mass index", RANDOM.integers(150, 400, N), False),
        ("lipid", RANDOM.integers(10**5, size=N), False),
        ("ward_id", RANDOM.integers(6, size=N), False),
        ("town", [f"town {i % 50}" for i in range(N)], False),
        ("answer", ["I do not agree with this at all", "I agree with most of it"] * 60, False),
        ("age", ["10-19", "20-29", "30-39"] * 40, False),
    ],
)
def test_what_is_left_out_of_a_file_sorted_by_class(read, name, values, is_left_out):
    frame = pd.DataFrame({name: values, "x": np.arange(N) % 7 / 2, "y": ["a"] * 60 + ["b"] * 60})
    table = read(frame.to_csv(index=False))
    X, notes = table.X, table.notes
    assert (name not in X) == is_left_out == any(f"Left out {name!r}" in note for note in notes)
    assert name in read(frame.to_csv(index=False), keep=[name]).X


@pytest.mark.parametrize(
    ("cell", "expected"),
    [(r'"the \"big\", red one"', 'the "big", red one'), ('"C:\\dir\\"', "C:\\dir\\")],
)
def test_a_backslash_before_a_quote_shifts_no_cell(read, cell, expected):
    table = read("x,name,y\n" + f'1.5,"plain",u\n2.5,{cell},v\n' * 3)
    assert (table.X["name"].tolist(), table.y.tolist()) == (["plain", expected] * 3, [*"uv"] * 3)


def test_tidying_can_be_turned_off_and_marks_can_be_named(read):
    text = "x,c,y\n" + "1.5,yes,a\n-999,Yes ,b\nNA,NA,a\n2.5,,b\n" * 2
    X = read(text, tidy=False).X
    assert X["c"].cat.categories.tolist() == ["NA", "Yes ", "yes"]
    X = read(text, missing=["-999", "NA"]).X
    assert (X["x"].dropna().unique().tolist(), X["c"].count()) == ([1.5, 2.5], 4)
    with pytest.raises(ValueError, match="'NA' is not a number"):
        read(text, missing=-999)


def test_codes_stay_as_written_and_none_is_no_gap(read):
    X = read("code,c,y\n01234,None,a\n1234,,b\n0007,oak,a\n7,None,b\n", categorical="code").X
    assert X["code"].tolist() == ["01234", "1234", "0007", "7"]
    assert X["c"].isna().tolist() == [False, True, False, False]


def test_arff_as_weka_reads_it(read):
    table = read(
        "@relation r\n@attribute a numeric\n@attribute b {'?',y}\n@attribute c {1.1,1.10}\n@data\n"
        "1,'?',1.1,{5}\n2,y,?\n3,?,1.10 {0.5}\n{0 4},{2}\n"
    )
    assert table.X["b"].astype(object).fillna("gap").tolist() == ["?", "gap", "?"]
    assert (table.y.tolist(), table.weights.tolist()) == (["1.1", "1.10", "1.1"], [5, 0.5, 2])


def test_keel_rows_marked_unlabeled_have_no_label(read):
    table = read(KEEL.replace("too dry}", "too dry, unlabeled}") + "1.5, 2.5, oil, unlabeled\n")
    assert_table(table, EXPECTED)
    assert table.notes == ["Left out 1 row with no label."]


@pytest.mark.parametrize("kind", ["xls", "ods", "xlsx"])
def test_a_workbooks_percentages_are_read_as_they_show(read, kind):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [["size", "rate", "kind"], [1.5, 0.9, "a"], [2.5, 0.07, "b"], [3.5, 0.125, "a"]]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 2).number_format = "0%"
    book.save(data)
    file = FROZEN / f"rates.{kind}"
    X = read(data.getvalue() if kind == "xlsx" else file.read_bytes()).X
    assert X.to_dict("list") == {"size": [1.5, 2.5, 3.5], "rate": [90, 7, 12.5]}


def test_parquet(read, monkeypatch):
    content = EXPECTED.astype({"coat": "category"}).set_axis([*"abcdefgh"]).to_parquet()
    assert_table(read(content), EXPECTED)
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(ValueError, match="pip install pyarrow"):
        read(content)


def test_read_table_leaves_out_what_the_commands_do_and_warns(saved):
    path = saved(EXPECTED.to_csv(index_label="id"))
    with pytest.warns(DataWarning, match="Left out 'id' .ids.. keep= brings"):
        assert_table(read_table(path), EXPECTED)
    assert "id" in read_table(path, keep=["id"])[0]
