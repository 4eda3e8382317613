// Spark's functions that belong to features which Hearth lacks, so that they are refused by name, not as typos.

const FEATURES: readonly (readonly [names: RegExp, feature: string])[] = [
  [/^(time|current_time|make_time|(try_)?to_time|time_diff|time_trunc)$/, 'the TIME type'],
  [/(^|_)variant(_|$)|^(try_)?parse_json$/, 'the VARIANT type'],
  [/^collat(e|ion)$/, 'collations'],
  [/^(hll|kll|theta)_|^approx_top_k|^count_min_sketch$/, 'sketches'],
  [/^xpath(_|$)|_xml$/, 'XML'],
  [/^input_file_block_/, 'file blocks'],
  [/^((try_)?reflect|java_method)$/, 'calling Java'],
  [/_(avro|protobuf)$/, 'Avro and Protobuf'],
  [/^st_/, 'geospatial types'],
];

export const missingFeatureOf = (name: string) => FEATURES.find(([names]) => names.test(name))?.[1];
