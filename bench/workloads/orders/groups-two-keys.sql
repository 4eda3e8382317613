SELECT count(*), max(total) FROM (SELECT l_partkey, l_suppkey, sum(l_quantity) AS total FROM lineitem GROUP BY 1, 2) pairs
