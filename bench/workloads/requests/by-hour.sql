SELECT date_format(at_time, 'yyyy-MM-dd HH') AS hour, count(*), stddev(latency_ms) FROM requests GROUP BY 1 ORDER BY 1
-- DuckDB
SELECT strftime(at_time, '%Y-%m-%d %H') AS hour, count(*), stddev(latency_ms) FROM requests GROUP BY 1 ORDER BY 1
