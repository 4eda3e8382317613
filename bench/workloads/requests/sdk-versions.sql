SELECT get_json_object(context, '$.sdk.name'), get_json_object(context, '$.sdk.major'), count(*) FROM requests GROUP BY 1, 2 ORDER BY 1, 2
-- DuckDB
SELECT context ->> '$.sdk.name', context ->> '$.sdk.major', count(*) FROM requests GROUP BY 1, 2 ORDER BY 1, 2
