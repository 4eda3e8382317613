SELECT trace_id, path, context FROM requests WHERE method = 'POST' ORDER BY latency_ms DESC NULLS LAST, at_time LIMIT 100
