SELECT upper(substring(o_comment, 1, 4)) AS head, count(*), sum(length(replace(o_comment, ' ', ''))) FROM orders GROUP BY 1 ORDER BY 1
