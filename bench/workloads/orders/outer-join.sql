SELECT c_mktsegment, count(*), count(o_orderkey), sum(o_totalprice)
FROM customer FULL JOIN (SELECT * FROM orders WHERE o_orderdate < DATE '1995-01-01') early ON c_custkey = o_custkey
GROUP BY 1 ORDER BY 1
