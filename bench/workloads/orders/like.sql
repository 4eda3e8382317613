SELECT count(*) FROM lineitem WHERE l_comment LIKE '%pinto%' OR l_comment LIKE 'b_ld %' OR l_comment LIKE '%foxes'
