// Taking maps apart and joining them.

import { storedChildTypes } from '../../columnar/vector.js';
import type { MapType } from '../../core/types.js';
import { arrayType, field, mapType, STRING, structType } from '../../core/types.js';
import type { MapValue } from '../../core/values.js';
import { commonType, toCommonType, typeClass } from '../coercion.js';
import { defineScalar, TOTAL } from '../definition.js';
import { MAP_OR_NULL } from '../parameters.js';
import { checkedMaps } from './sets.js';
import { fieldLists, joinedLists } from './shapes.js';
import { elementOf, mapBuilder, mapOf } from './shared.js';

export const mapKeys = defineScalar({
  name: 'map_keys',
  doc: 'The keys of a map.',
  params: [MAP_OR_NULL],
  returns: ([map]) => arrayType(mapOf(map).key),
  ...TOTAL,
  scalar: (map: MapValue) => map.map(([key]) => key),
  bindVector: ({ type }) => fieldLists(0, elementOf(type)),
  examples: { "map_keys(map('k', 1))": '[k]' },
});

export const mapValues = defineScalar({
  name: 'map_values',
  doc: 'The values of a map.',
  params: [MAP_OR_NULL],
  returns: ([map]) => arrayType(mapOf(map).value),
  ...TOTAL,
  scalar: (map: MapValue) => map.map(([, value]) => value),
  bindVector: ({ type }) => fieldLists(1, elementOf(type)),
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
  bindVector:
    () =>
    ([maps]) =>
      maps,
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
  bind(call) {
    const build = mapBuilder(call);
    return (...maps: MapValue[]) => build(maps.flat());
  },
  bindVector:
    ({ type }) =>
    (args, rowCount, context) =>
      checkedMaps(joinedLists(args, rowCount, storedChildTypes(type)[0], context), type as MapType, context),
  examples: { "map_concat(map('k', 1), map('m', 2))": '{k -> 1, m -> 2}' },
});
