SELECT status, count(*) FROM (SELECT max_by(status, at_time) AS status FROM requests GROUP BY path) GROUP BY 1 ORDER BY 1
