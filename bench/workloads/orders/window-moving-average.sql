SELECT count(*) FROM (
  SELECT l_quantity, avg(l_quantity) OVER (PARTITION BY l_suppkey ORDER BY l_orderkey, l_linenumber ROWS BETWEEN 3 PRECEDING AND CURRENT ROW) AS recent
  FROM lineitem WHERE l_shipdate >= DATE '1997-01-01') moving
WHERE l_quantity > recent
