import pytest
from pyspark.sql import SparkSession


@pytest.fixture(scope="session")
def spark():
    """SPARK_REMOTE names the server."""
    session = SparkSession.builder.getOrCreate()
    yield session
    session.stop()


@pytest.fixture
def people(spark):
    return spark.createDataFrame([(1, "ada"), (2, "bo"), (3, None)], "id INT, name STRING")
