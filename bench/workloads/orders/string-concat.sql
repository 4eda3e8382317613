SELECT l_returnflag || '-' || l_shipmode AS route, max(l_comment), count(*) FROM lineitem GROUP BY 1 ORDER BY 1
