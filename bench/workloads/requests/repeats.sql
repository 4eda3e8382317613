SELECT count_if(path = previous) FROM (SELECT path, lag(path) OVER (PARTITION BY account_id ORDER BY at_time) AS previous FROM requests)
