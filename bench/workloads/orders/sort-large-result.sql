SELECT c_custkey, c_name, c_acctbal FROM customer ORDER BY c_acctbal, c_custkey
