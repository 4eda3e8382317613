SELECT spans, count(*) FROM (SELECT count(*) + count_if(status = 500) AS spans FROM requests GROUP BY trace_id) GROUP BY spans ORDER BY spans
