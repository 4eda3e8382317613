from decimal import Decimal

import pytest
from pyspark.errors import AnalysisException

from orders import latest_versions, monthly_revenue, publish, read_orders, with_days_since_last

CSV = """id,customer,amount,day,version
1,ada,10.00,2030-01-05,1
1,ada,12.50,2030-01-05,2
2,ada,5.00,2030-02-01,1
3,bo,7.25,2030-01-20,1
4,bo,n/a,2030-01-21,1
"""


@pytest.fixture
def raw(spark, tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(CSV)
    return read_orders(spark, str(path))


@pytest.fixture
def customers(spark):
    return spark.createDataFrame([("ada", "NO")], ["customer", "country"])


@pytest.fixture
def revenue(raw, customers):
    return monthly_revenue(latest_versions(raw), customers)


def test_unreadable_amounts_are_left_out(raw):
    assert sorted(row.id for row in raw.collect()) == [1, 1, 2, 3]


def test_the_latest_version_counts(raw):
    assert latest_versions(raw).filter("id = 1").first().amount == Decimal("12.50")


def test_revenue_by_country_and_month(revenue):
    assert sorted(map(tuple, revenue.collect())) == [
        ("NO", "2030-01", Decimal("12.50")),
        ("NO", "2030-02", Decimal("5.00")),
        ("unknown", "2030-01", Decimal("7.25")),
    ]


def test_no_orders_give_no_revenue(raw, customers):
    assert monthly_revenue(raw.limit(0), customers).isEmpty()


def test_customers_need_a_country(raw, customers):
    with pytest.raises(AnalysisException, match="country"):
        monthly_revenue(raw, customers.drop("country")).collect()


def test_days_between_orders(raw):
    orders = with_days_since_last(latest_versions(raw))
    assert {row.id: row.days_since_last for row in orders.collect()} == {1: None, 2: 27, 3: None}


def test_a_cached_report_as_pandas(revenue):
    table = revenue.cache().groupBy("country").pivot("month").count().orderBy("country").toPandas()
    revenue.unpersist()
    assert table.fillna(0).values.tolist() == [["NO", 1, 1], ["unknown", 1, 0]]


def test_publishing_keeps_other_months(spark, revenue, tmp_path):
    path = str(tmp_path / "revenue")
    publish(revenue, path)
    publish(revenue.filter("country = 'unknown'"), path)
    published = spark.read.parquet(path).select("month", "country")
    assert sorted(map(tuple, published.collect())) == [("2030-01", "unknown"), ("2030-02", "NO")]
