SELECT sum(place * l_linenumber)
FROM (SELECT l_linenumber, row_number() OVER (ORDER BY l_extendedprice, l_orderkey, l_linenumber) AS place FROM lineitem)
