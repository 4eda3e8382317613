SELECT severity, count(*), count_if(status >= 500) FROM requests JOIN incidents ON at_time BETWEEN opened AND closed GROUP BY 1 ORDER BY 1
