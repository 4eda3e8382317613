SELECT path, count_if(status >= 500) AS failures, max(latency_ms) FROM requests GROUP BY path ORDER BY failures DESC, path LIMIT 25
