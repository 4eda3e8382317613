SELECT l_shipmode, count(DISTINCT l_partkey) FROM lineitem GROUP BY 1 ORDER BY 1
