"""New rows mean what the training rows meant, in Python, in a file and in exported code."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from commands import predicted, run

from fuzzy_gbml import DataWarning, FuzzyGBMLClassifier, load_model, read_table

pytestmark = pytest.mark.filterwarnings("ignore::fuzzy_gbml.DataWarning")


def column(form, scale=1, separator=","):
    rows = (f"{form(scale * (i + 0.5))}{separator}{'hi' if i > 49 else 'lo'}\n" for i in range(99))
    return f"x{separator}y\n" + "".join(rows)


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(".,", ",."))


def percent_sheet():
    book, data = openpyxl.Workbook(), io.BytesIO()
    for row in [["x", "z"], [0.9, 1], [0.1, 1]]:
        book.active.append(row)
        book.active.cell(book.active.max_row, 1).number_format = "0%"
    book.save(data)
    return data.getvalue()


KILOS, PERCENTS = column("{} kg".format), column("{}%".format)
WORDS = "c,s,y\n" + "red,M,lo\nblue,S,hi\nred,S,lo\nblue,M,hi\n" * 9


@pytest.fixture
def fitted(saved, tmp_path):
    def fitted(text, **options):
        model = FuzzyGBMLClassifier(generations=10, random_state=0)
        model.fit(*read_table(saved(text), **options)).save(tmp_path / "m.json")
        return tmp_path / "m.json"

    return fitted


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        (column(german, 1000, ";"), "x;k\n85.000;a\n12.500;b\n", "hi lo"),
        (column(lambda x: f'"{german(x)}"', 0.1), 'x,k\n"1,100",a\n"8,200",b\n', "lo hi"),
        (column(german, 1, ";"), "x,k\n85.5,a\n12.5,b\n", "hi lo"),
        (KILOS, "x,k\n90,a\n10,b\n", "hi lo"),
        (PERCENTS, percent_sheet(), "hi lo"),
        (WORDS, "c,s\nBLUE,m\nRed.,s\n", "hi lo"),
        ("x,y\n" + "TRUE,hi\nFALSE,lo\n" * 9, "x,k\n1,a\n0,b\n", "hi lo"),
        ("x,y\n" + "NA,hi\nEU,lo\nAS,lo\n" * 9, "x\nNA\n", "hi"),
    ],
    ids=range(8),
)
def test_a_new_file_is_read_as_the_training_file_was(fitted, saved, training, new, expected):
    model, file = fitted(training), saved(new)
    assert predicted(model, file)["prediction"].tolist() == expected.split()
    X, y = read_table(file, like=load_model(model))
    assert (load_model(model).predict(X).tolist(), y) == (expected.split(), None)


@pytest.mark.parametrize(
    ("training", "new", "message"),
    [
        (
            KILOS,
            "x,k\n900 g,a\n700 g,b\n",
            "line 2, column 'x': .* trained on 'kg', and this is 'g'",
        ),
        (KILOS, "x,k\n[g],\n900,a\n700,b\n", "trained on 'kg', and this is 'g'"),
        (column(str, 0.01), "x,k\n90%,a\n10%,b\n", "numbers with no unit, and this is '%'"),
        (PERCENTS, "x,k\n0.9,a\n0.1,b\n", "may be fractions"),
    ],
    ids=range(4),
)
def test_another_unit_is_an_error(fitted, saved, training, new, message):
    model, file = fitted(training), saved(new)
    with pytest.raises(ValueError, match=message):
        read_table(file, like=load_model(model))
    run("predict", model, file, fails=True)


@pytest.mark.parametrize(
    ("training", "new", "n_rows"),
    [
        (WORDS, "c,s\ngreen,XL\nred,M\nred,M\nred,M\n", 4),
        (KILOS, "x,z\n,\n70,1\n,\n10,1\n", 4),
        (KILOS, "x\n\n70\n\n10\n", 4),
        (KILOS, 'x\n70\n""\n', 2),
        (KILOS, "x,y\n70,\n10,lo\n", 2),
        (KILOS, "@relation r\n@attribute x real\n@attribute z real\n@data\n1,2\n?,?\n", 2),
    ],
    ids=range(6),
)
def test_each_row_gets_one_prediction(fitted, saved, training, new, n_rows):
    model, file = fitted(training), saved(new)
    assert len(predicted(model, file)) == len(read_table(file, like=load_model(model))[0]) == n_rows


def test_labels_and_named_marks_are_read_as_in_training(fitted, saved):
    model = load_model(fitted(column(str) + "-999,lo\n", missing="-999"))
    X, y = read_table(saved("Y,x\nHI,-999\n,3\n"), like=model)
    assert (X["x"].isna().tolist(), y.fillna("").tolist()) == ([True, False], ["hi", ""])


@pytest.mark.parametrize(
    ("trained", "given"),
    [
        (["no", "yes"], ["No", " YES"]),
        ([False, True], [0, 1]),
        ([0, 1], ["false", True]),
        ([2, 3], ["2.0", 3.0]),
        (["01", "0.50"], [1, 0.5]),
        (["AA", "Aa"], ["AA", "Aa"]),
    ],
)
def test_a_category_matches_in_other_spellings(trained, given):
    model = FuzzyGBMLClassifier(generations=5, categorical_features=["c"], random_state=0)
    model.fit(pd.DataFrame({"c": trained * 20}), ["u", "v"] * 20)
    exec(model.rule_base_.to_python(), names := {})
    assert model.predict(pd.DataFrame({"c": given}, dtype=object)).tolist() == ["u", "v"]
    assert [names["predict"]({"c": value}) for value in given] == ["u", "v"]


@pytest.mark.parametrize("method", ["refined", "original"])
def test_an_unseen_category_takes_the_mean_membership_with_a_warning(method):
    X = pd.DataFrame({"kind": ["usual"] * 190 + ["odd"] * 10})
    model = FuzzyGBMLClassifier(method, generations=10, random_state=0).fit(X, X["kind"] == "odd")
    with pytest.warns(DataWarning, match="In 'kind', 'novel' did not occur"):
        new, gap = model.predict_proba(pd.DataFrame({"kind": ["novel", None]}))
    np.testing.assert_allclose(new, gap)
    assert new[1] < 0.1


def test_arrow_dictionary_columns_are_categories():
    arrays = {"c": pa.array([*"ab"] * 20), "n": pa.array([7, 9] * 20)}
    X = pa.table({name: values.dictionary_encode() for name, values in arrays.items()})
    X = X.to_pandas(types_mapper=pd.ArrowDtype)
    model = FuzzyGBMLClassifier(generations=5, random_state=0).fit(X, [0, 1] * 20)
    assert model.rule_base_.columns.categories == (("a", "b"), (7, 9))
    assert model.score(X, [0, 1] * 20) == 1
