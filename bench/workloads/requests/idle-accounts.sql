SELECT lower(split_part(contact, '@', 2)), count(*) FROM accounts a
WHERE NOT EXISTS (SELECT 1 FROM requests r WHERE r.account_id = a.account_id AND method = 'DELETE') GROUP BY 1 ORDER BY 1
