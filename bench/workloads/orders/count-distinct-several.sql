SELECT o_orderstatus, count(DISTINCT o_custkey), count(DISTINCT o_clerk), sum(o_totalprice) FROM orders GROUP BY 1 ORDER BY 1
