SELECT region, count(*) FROM requests r JOIN accounts a ON r.account_id = a.account_id OR r.account_id = a.backup_id
WHERE status = 429 AND method = 'PUT' AND at_time < TIMESTAMP '2026-05-02 00:00:00' GROUP BY 1 ORDER BY 1
