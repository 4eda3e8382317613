"""A `spark` fixture for pytest. It runs on Hearth, or on a local Spark with ENGINE=spark.

HEARTH is the command that starts Hearth, if `hearth` is not on the PATH.
"""

import contextlib
import os
import shlex
import subprocess

import pytest
from pyspark.sql import SparkSession


@contextlib.contextmanager
def on_hearth():
    command = [*shlex.split(os.environ.get("HEARTH", "hearth")), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            if not url:
                raise RuntimeError("Hearth did not start.")
            yield SparkSession.builder.remote(url)
        finally:
            server.terminate()


@contextlib.contextmanager
def on_local_spark():
    yield (
        SparkSession.builder.master("local[*]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.sql.shuffle.partitions", 1)
        .config("spark.ui.enabled", False)
    )


@pytest.fixture(scope="session")
def spark():
    engine = on_local_spark if os.environ.get("ENGINE") == "spark" else on_hearth
    with engine() as builder:
        session = builder.config("spark.sql.session.timeZone", "UTC").getOrCreate()
        yield session
        session.stop()
