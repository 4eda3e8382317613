SELECT trace_id, path, context FROM requests ORDER BY at_time DESC LIMIT 20
