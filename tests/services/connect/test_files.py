"""Each expected value is Spark's."""

import pytest


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return str(path)

    return write


def tuples(frame):
    return [tuple(row) for row in frame.collect()]


def test_a_malformed_row_becomes_nulls(spark, file):
    assert tuples(spark.read.csv(file("a.csv", "1,2\nx\n"), schema="a INT, b INT")) == [(1, 2), (None, None)]
    assert tuples(spark.read.json(file("a.json", '{"a":1}\n{no\n'))) == [(None, 1), ("{no", None)]


def test_leading_zeros_are_dropped(spark, file):
    assert tuples(spark.read.csv(file("a.csv", "007\n"), inferSchema=True)) == [(7,)]


def test_columns_go_by_position(spark, file):
    paths = [file("1.csv", "a,b\n1,2\n"), file("2.csv", "b,a\n3,4\n")]
    assert sorted(tuples(spark.read.csv(paths, header=True))) == [("1", "2"), ("3", "4")]


def test_the_delimiter_is_not_detected(spark, file):
    assert spark.read.csv(file("a.csv", "a;b\n1;2\n"), header=True).columns == ["a;b"]


def test_plain_subfolders_are_skipped(spark, file, tmp_path):
    file("a.csv", "1\n")
    file("old/b.csv", "2\n")
    assert tuples(spark.read.csv(str(tmp_path))) == [("1",)]


def test_a_line_break_ends_a_record(spark, file):
    path = file("a.csv", '1,"x\ny"\n')
    assert spark.read.csv(path).count() == 2
    assert tuples(spark.read.csv(path, multiLine=True)) == [("1", "x\ny")]


def test_written_text_is_trimmed_and_escaped(spark, tmp_path):
    spark.createDataFrame([(' a"b ',)]).coalesce(1).write.csv(str(tmp_path / "out"))
    assert [path.read_text() for path in tmp_path.glob("out/part*")] == ['"a\\"b"\n']


def test_an_empty_partition_value_is_null(spark, tmp_path):
    path = str(tmp_path / "out")
    spark.createDataFrame([(1, ""), (2, "x")], "id INT, key STRING").write.partitionBy("key").parquet(path)
    assert tuples(spark.read.parquet(path).orderBy("id")) == [(1, None), (2, "x")]
