SELECT count(*), max(n) FROM (SELECT count(*) AS n FROM requests GROUP BY peer, flags)
