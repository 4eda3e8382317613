SELECT l_comment, count(*) AS n FROM lineitem GROUP BY 1 ORDER BY n DESC, l_comment LIMIT 10
