SELECT region, method, count(DISTINCT account_id), avg(latency_ms) FROM requests JOIN accounts USING (account_id) GROUP BY 1, 2 ORDER BY 1, 2
