WITH daily AS (SELECT account_id, CAST(at_time AS DATE) AS day, count(*) AS n FROM requests GROUP BY 1, 2)
SELECT count(*), sum(b.n - a.n) FROM daily a JOIN daily b ON a.account_id = b.account_id AND b.day = a.day + 1
