SELECT size(filter(flags, f -> f ILIKE '%a%')) AS n, count(*), count(DISTINCT peer.asn) FROM requests GROUP BY 1 ORDER BY 1
-- DuckDB
SELECT len(list_filter(flags, lambda f: f ILIKE '%a%')) AS n, count(*), count(DISTINCT peer.asn) FROM requests GROUP BY 1 ORDER BY 1
