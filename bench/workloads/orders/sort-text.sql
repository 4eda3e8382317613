SELECT o_orderkey, o_comment FROM orders ORDER BY o_comment, o_orderkey LIMIT 5 OFFSET 1000000
