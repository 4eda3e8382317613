// Taking maps apart and joining them.

import { arrayType, field, mapType, STRING, structType } from '../../core/types.js';
import type { MapValue } from '../../core/values.js';
import { commonType, toCommonType, typeClass } from '../coercion.js';
import { defineScalar, TOTAL } from '../definition.js';
import { MAP_OR_NULL } from '../parameters.js';
import { mapBuilder, mapOf } from './shared.js';

export const mapKeys = defineScalar({
  name: 'map_keys',
  doc: 'The keys of a map.',
  params: [MAP_OR_NULL],
  returns: ([map]) => arrayType(mapOf(map).key),
  ...TOTAL,
  scalar: (map: MapValue) => map.map(([key]) => key),
  examples: { "map_keys(map('k', 1))": '[k]' },
});

export const mapValues = defineScalar({
  name: 'map_values',
  doc: 'The values of a map.',
  params: [MAP_OR_NULL],
  returns: ([map]) => arrayType(mapOf(map).value),
  ...TOTAL,
  scalar: (map: MapValue) => map.map(([, value]) => value),
  examples: { "map_values(map('k', 1))": '[1]' },
});

export const mapEntries = defineScalar({
  name: 'map_entries',
  doc: 'The entries of a map, as structs of `key` and `value`.',
  params: [MAP_OR_NULL],
  returns([map]) {
    const { key, value, valueContainsNull } = mapOf(map);
    return arrayType(structType([field('key', key, false), field('value', value, valueContainsNull)]), false);
  },
  ...TOTAL,
  scalar: (map: MapValue) => map,
  examples: { "map_entries(map('k', 1))": '[{k, 1}]' },
});

export const mapConcat = defineScalar({
  name: 'map_concat',
  doc: 'The entries of all the maps, whose keys must differ.',
  params: [],
  rest: typeClass('MAP', ({ kind }) => kind === 'map' || kind === 'void'),
  coerce: (args) => (args.every(({ type }) => type.kind === 'map') ? toCommonType(args) : undefined),
  returns: (args) => (args.length > 0 ? commonType(args.map(({ type }) => type))! : mapType(STRING, STRING)),
  nullable: 'withArguments',
  bind({ type }) {
    const build = mapBuilder(type);
    return (...maps: MapValue[]) => build(maps.flat());
  },
  examples: { "map_concat(map('k', 1), map('m', 2))": '{k -> 1, m -> 2}' },
});
