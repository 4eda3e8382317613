SELECT l_linestatus, round(avg(l_extendedprice / l_quantity), 2) FROM lineitem GROUP BY 1 ORDER BY 1
