SELECT max(running), sum(gap)
FROM (
  SELECT sum(o_totalprice) OVER w AS running, o_orderkey - lag(o_orderkey) OVER w AS gap
  FROM orders WINDOW w AS (PARTITION BY o_clerk ORDER BY o_orderdate, o_orderkey)) totals
