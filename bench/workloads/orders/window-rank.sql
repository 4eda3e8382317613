SELECT o_orderpriority, count(*), sum(o_totalprice)
FROM (SELECT *, row_number() OVER (PARTITION BY o_custkey ORDER BY o_totalprice DESC, o_orderkey) AS place FROM orders) ranked
WHERE place <= 3 GROUP BY 1 ORDER BY 1
