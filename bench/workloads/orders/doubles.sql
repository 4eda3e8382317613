SELECT l_linenumber, avg(sqrt(CAST(l_extendedprice AS DOUBLE)) * 1.5e0), stddev_samp(CAST(l_quantity AS DOUBLE)), corr(CAST(l_quantity AS DOUBLE), CAST(l_extendedprice AS DOUBLE))
FROM lineitem GROUP BY 1 ORDER BY 1
