SELECT o_orderpriority, l_shipmode, sum(l_extendedprice), max(o_totalprice) FROM lineitem JOIN orders ON l_orderkey = o_orderkey GROUP BY 1, 2 ORDER BY 1, 2
