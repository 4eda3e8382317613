SELECT l_returnflag, l_shipmode, year(l_shipdate) AS y, sum(l_quantity), count(*) FROM lineitem
GROUP BY ROLLUP (l_returnflag, l_shipmode, year(l_shipdate)) ORDER BY 1 NULLS FIRST, 2 NULLS FIRST, 3 NULLS FIRST
