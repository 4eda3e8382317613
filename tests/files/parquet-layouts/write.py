"""Writes the fixtures in this folder with pyarrow, in layouts that neither DuckDB nor Hearth writes.

node rows.mjs rows.parquet && python write.py rows.parquet . && rm rows.parquet
"""
import sys

import pyarrow.parquet as pq

table = pq.read_table(sys.argv[1]).replace_schema_metadata()
scale = table.num_rows // 600
SMALL_PAGES = dict(data_page_size=300 * scale, write_batch_size=23, store_schema=False)
DELTAS = dict.fromkeys(["id", "step", "gappy", "mixed", "day", "price"], "DELTA_BINARY_PACKED")
STREAMS = dict.fromkeys(["ratio", "single", "wide", "small"], "BYTE_STREAM_SPLIT")
TEXTS = dict(name="DELTA_BYTE_ARRAY", huge="DELTA_BYTE_ARRAY", note="DELTA_LENGTH_BYTE_ARRAY", flag="RLE")

LAYOUTS = {
    # Lists go on from one page to the next, and dictionaries are given up halfway.
    "split-lists": dict(dictionary_pagesize_limit=400, use_deprecated_int96_timestamps=True, write_statistics=False),
    "indexed": dict(write_page_index=True, use_dictionary=["mode", "small", "wide"], coerce_timestamps="ms", compression="zstd"),
    "second-version": dict(
        data_page_version="2.0",
        write_page_index=True,
        write_page_checksum=True,
        use_dictionary=False,
        store_decimal_as_integer=True,
        column_encoding=DELTAS | STREAMS | TEXTS,
        row_group_size=350 * scale,
        compression="lz4",
    ),
}

for name, options in LAYOUTS.items():
    pq.write_table(table, f"{sys.argv[2]}/{name}.parquet", **SMALL_PAGES, **options)
