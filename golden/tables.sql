CREATE TABLE trips AS
SELECT id, CAST(id % 50 AS INT) AS stop_id, CAST(id % 40 AS INT) AS km, CAST(id % 977 / 10 AS DECIMAL(8, 2)) AS fare,
  element_at(array('bus', 'tram', 'ferry'), CAST(id % 3 AS INT) + 1) AS mode, date_add(DATE '2025-01-01', CAST(id % 90 AS INT)) AS day
FROM range(5000);
CREATE TABLE stops AS SELECT CAST(id AS INT) AS stop_id, concat('stop ', id) AS name, CAST(id % 5 AS INT) AS zone_id FROM range(50);
CREATE TABLE zones AS SELECT CAST(id AS INT) AS zone_id, concat('zone ', id) AS label FROM range(5);
CREATE TABLE routes AS
SELECT id, named_struct('city', 'Bern', 'at', named_struct('lat', 46.9D, 'lon', 7.4D)) AS origin,
  array(named_struct('stop_id', 1, 'minutes', 4)) AS legs
FROM range(5)
