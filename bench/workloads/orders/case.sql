SELECT CASE WHEN l_quantity < 10 THEN 'few' WHEN l_quantity < 40 THEN 'some' ELSE 'many' END AS band,
  sum(CASE WHEN l_returnflag = 'R' THEN l_extendedprice ELSE 0 END), count(*)
FROM lineitem GROUP BY 1 ORDER BY 1
