SELECT l_orderkey, l_linenumber, l_comment FROM lineitem ORDER BY l_shipdate DESC, l_orderkey, l_linenumber LIMIT 100
