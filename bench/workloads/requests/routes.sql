SELECT regexp_replace(path, '/[0-9a-f]{16}.*', '/:id') AS route, count(*), percentile(latency_ms, 0.95) FROM requests GROUP BY 1 ORDER BY 1
-- DuckDB
SELECT regexp_replace(path, '/[0-9a-f]{16}.*', '/:id') AS route, count(*), quantile_cont(latency_ms, 0.95) FROM requests GROUP BY 1 ORDER BY 1
