SELECT l_shipmode, median(CAST(l_extendedprice AS DOUBLE)), percentile_cont(0.9) WITHIN GROUP (ORDER BY CAST(l_quantity AS DOUBLE))
FROM lineitem GROUP BY 1 ORDER BY 1
