from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from pyspark import StorageLevel
from pyspark.sql import Observation
from pyspark.sql import functions as F


def tuples(frame):
    return [tuple(row) for row in frame.orderBy("id").collect()]


def test_a_persisted_frame_is_read_by_derived_ones(spark, capsys):
    frame = spark.range(100).withColumn("draw", F.expr("uuid()")).persist(StorageLevel.DISK_ONLY)
    assert frame.storageLevel == StorageLevel.DISK_ONLY
    assert tuples(frame.filter("id >= 50")) == tuples(frame)[50:]
    frame.select("draw").explain()
    assert "InMemoryTableScan" in capsys.readouterr().out
    assert frame.unpersist().storageLevel == StorageLevel.NONE


def test_a_cache_follows_its_files(spark, people, tmp_path):
    people.write.parquet(str(tmp_path), mode="append")
    frame = spark.read.parquet(str(tmp_path)).cache()
    assert frame.count() == 3
    people.write.parquet(str(tmp_path), mode="append")
    assert frame.count() == 6


def test_large_rows_go_up_and_come_back(spark):
    sent = pd.DataFrame({"id": range(200_000), "text": [f"row {i}" for i in range(200_000)]})
    pd.testing.assert_frame_equal(spark.createDataFrame(sent).orderBy("id").toPandas(), sent)


def test_names_may_repeat_in_a_struct(people):
    [pair] = people.filter("id = 1").select(F.array(F.struct("name", F.upper("name").alias("name")))).first()[0]
    assert (pair.__fields__, tuple(pair)) == (["name", "name"], ("ada", "ADA"))


def test_a_checkpoint_keeps_its_rows(spark, people):
    people.write.saveAsTable("checkpointed")
    frames = [spark.table("checkpointed").checkpoint(), spark.table("checkpointed").localCheckpoint()]
    spark.sql("DROP TABLE checkpointed")
    assert [tuples(frame) for frame in frames] == [tuples(people)] * 2


def test_an_observation_sees_the_rows_at_its_step(people):
    observation = Observation()
    assert people.observe(observation, F.count("name").alias("named")).filter("id = 1").count() == 1
    assert observation.get == {"named": 2}


def test_write_to(spark, people):
    people.writeTo("written").create()
    people.selectExpr("name", "id + 10 AS id").filter("id = 11").writeTo("written").append()
    spark.createDataFrame([(2, "cy")], people.schema).writeTo("written").overwrite(F.col("name") == "bo")
    assert tuples(spark.table("written")) == [(1, "ada"), (2, "cy"), (3, None), (11, "ada")]
    people.limit(1).writeTo("written").replace()
    assert spark.table("written").count() == 1


def test_merge_into(spark, people):
    people.write.saveAsTable("merged")
    changes = spark.createDataFrame([(1, "al"), (4, "di")], people.schema).alias("changes")
    (
        changes.mergeInto("merged", F.expr("merged.id = changes.id"))
        .whenMatched()
        .update({"name": F.upper("changes.name")})
        .whenNotMatched()
        .insertAll()
        .whenNotMatchedBySource(F.col("merged.name").isNull())
        .delete()
        .merge()
    )
    assert tuples(spark.table("merged")) == [(1, "AL"), (2, "bo"), (4, "di")]


def test_a_view_can_be_replaced_by_a_query_on_itself(spark, people):
    people.createOrReplaceTempView("steps")
    spark.sql("SELECT id + 1 AS id FROM steps").createOrReplaceTempView("steps")
    assert tuples(spark.table("steps")) == [(2,), (3,), (4,)]


def test_an_interrupt(spark):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(spark.range(0, 10**15, 1, 2).agg(F.max(F.xxhash64("id"))).collect)
        while not running.done() and not spark.interruptAll():
            pass
        with pytest.raises(Exception, match="OPERATION_CANCELED"):
            running.result()
