"""A small PySpark job, which knows nothing of Hearth."""

from pyspark.sql import Window
from pyspark.sql import functions as F

SCHEMA = "id INT, customer STRING, amount DECIMAL(8, 2), day DATE, version INT"


def read_orders(spark, path):
    """Rows without a readable amount are left out."""
    return spark.read.csv(path, schema=SCHEMA, header=True).dropna(subset=["amount"])


def latest_versions(orders):
    newest_first = Window.partitionBy("id").orderBy(F.desc("version"))
    return orders.withColumn("place", F.row_number().over(newest_first)).filter("place = 1").drop("place")


def monthly_revenue(orders, customers):
    return (
        orders.join(customers, "customer", "left")
        .fillna({"country": "unknown"})
        .groupBy("country", F.date_format("day", "yyyy-MM").alias("month"))
        .agg(F.sum("amount").alias("revenue"))
    )


def with_days_since_last(orders):
    previous = F.lag("day").over(Window.partitionBy("customer").orderBy("day"))
    return orders.withColumn("days_since_last", F.datediff("day", previous))


def publish(revenue, path):
    """Replaces only the months that have rows."""
    revenue.write.partitionBy("month").option("partitionOverwriteMode", "dynamic").parquet(path, mode="overwrite")
