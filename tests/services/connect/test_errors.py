import pytest
from pyspark import errors
from pyspark.sql import functions as F


@pytest.mark.parametrize(
    "sql, exception, condition",
    [
        ("SELEC 1", errors.ParseException, "PARSE_SYNTAX_ERROR"),
        ("SELECT nope FROM range(1)", errors.AnalysisException, "UNRESOLVED_COLUMN.WITH_SUGGESTION"),
        ("SELECT * FROM nope", errors.AnalysisException, "TABLE_OR_VIEW_NOT_FOUND"),
        ("SELECT 1 / id FROM range(1)", errors.ArithmeticException, "DIVIDE_BY_ZERO"),
        ("SELECT int('x')", errors.NumberFormatException, "CAST_INVALID_INPUT"),
        ("SELECT date('x')", errors.DateTimeException, "CAST_INVALID_INPUT"),
        ("SELECT array(1)[2]", errors.ArrayIndexOutOfBoundsException, "INVALID_ARRAY_INDEX"),
        ("SELECT raise_error('é' || repeat('語', 9000))", errors.SparkRuntimeException, "USER_RAISED_EXCEPTION"),
    ],
)
def test_an_error_has_its_class_and_condition(spark, sql, exception, condition):
    with pytest.raises(exception) as raised:
        spark.sql(sql).collect()
    assert raised.value.getCondition() == condition


def train(spark, people):
    from pyspark.ml.feature import StringIndexer

    StringIndexer(inputCol="name", outputCol="index").fit(people)


@pytest.mark.parametrize(
    "action, subcondition, advice",
    [
        (lambda spark, people: people.select(F.udf(len)("name")).collect(), "CLIENT_CODE", "CREATE TEMPORARY FUNCTION"),
        (lambda spark, people: spark.udf.register("size_of", len), "CLIENT_CODE", "CREATE TEMPORARY FUNCTION"),
        (lambda spark, people: people.mapInPandas(lambda parts: parts, people.schema).collect(), "CLIENT_CODE", "toPandas"),
        (lambda spark, people: people.foreach(lambda row: None), "CLIENT_CODE", "never runs code"),
        (lambda spark, people: spark.addArtifact(__file__, pyfile=True), "CLIENT_CODE", "never runs code"),
        (lambda spark, people: spark.readStream.format("rate").load().schema, "STREAMING", "batch query"),
        (train, "MACHINE_LEARNING", "toPandas"),
    ],
)
def test_a_refusal_says_what_to_do(spark, people, action, subcondition, advice):
    with pytest.raises(Exception, match=f"UNSUPPORTED_FEATURE.{subcondition}.*{advice}"):
        action(spark, people)
