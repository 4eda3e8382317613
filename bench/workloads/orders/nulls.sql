SELECT nullif(l_linenumber, 3) AS line, count(nullif(l_discount, 0)), sum(coalesce(nullif(l_tax, 0), l_discount)) FROM lineitem GROUP BY 1 ORDER BY 1 NULLS FIRST
