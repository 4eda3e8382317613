SELECT year(l_shipdate) AS y, month(l_shipdate) AS m, count(*), max(day(l_receiptdate)) FROM lineitem
WHERE l_receiptdate > l_commitdate + 10 GROUP BY 1, 2 ORDER BY 1, 2
