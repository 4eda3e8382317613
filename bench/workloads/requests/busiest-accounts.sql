SELECT string(account_id), count(*) AS n, sum(bytes_out) FROM requests GROUP BY account_id ORDER BY n DESC, account_id LIMIT 25
-- DuckDB
SELECT account_id::TEXT, count(*) AS n, sum(bytes_out) FROM requests GROUP BY account_id ORDER BY n DESC, account_id LIMIT 25
