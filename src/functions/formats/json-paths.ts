// Looking into JSON text without a schema.

import { structVector } from '../../columnar/vector.js';
import { type Json, JsonObject } from '../../core/json-reader.js';
import { arrayType, field, INT, STRING, structType } from '../../core/types.js';
import type { Argument } from '../definition.js';
import { defineScalar } from '../definition.js';
import { ONLY_STRING } from '../parameters.js';
import type { PathStep } from './json-lookups.js';
import { EVERY_ELEMENT, jsonArrayLengths, jsonKeyLists, lookedUp, pathLookup } from './json-lookups.js';
import { LENIENT_JSON, parseJson, printJson, unquotedJson } from './json-text.js';

/** How a match is written: a string without quotes, as JSON, or an array without its brackets. */
type Style = 'raw' | 'quoted' | 'flat';

/** Spark skips white space before a name, an index, a `['` and the end of the path, and nowhere else. */
const SPACE = '[ \\t-\\r]*(?![ \\t-\\r])';
const INDEX = `\\[(\\*|${SPACE}\\d+)\\]`;
// `.*` and `['*']` are wildcards for names, and Spark finds nothing for those.
const DOTTED_NAME = `\\.(?!\\*)${SPACE}([^.[]+)`;
const QUOTED_NAME = `${SPACE}\\['(?!\\*'\\])${SPACE}([^'?]+)'\\]`;
const STEP = new RegExp(`${INDEX}|${DOTTED_NAME}|${QUOTED_NAME}`, 'gy');
const END = new RegExp(`^${SPACE}$`);

function parsePath(path: string): PathStep[] | undefined {
  const steps = [...path.slice(1).matchAll(STEP)];
  const end = steps.reduce((length, [text]) => length + text.length, 1);
  if (path[0] !== '$' || !END.test(path.slice(end))) return undefined;
  return steps.map(([, index, dotted, quoted]) =>
    index === '*' ? EVERY_ELEMENT : (dotted ?? quoted ?? Number(index)),
  );
}

/** The text of each match. */
function select(json: Json, path: readonly PathStep[], style: Style): string[] {
  const [step, ...rest] = path;
  if (step === undefined) {
    if (style === 'flat' && Array.isArray(json)) return json.flatMap((item) => select(item, path, style));
    return [style === 'raw' ? unquotedJson(json) : printJson(json)];
  }
  if (typeof step === 'string') {
    for (const [key, value] of json instanceof JsonObject ? json.entries : []) {
      const found = key === step && value !== null ? select(value, rest, style) : [];
      if (found.length > 0) return found;
    }
    return [];
  }
  if (!Array.isArray(json)) return [];
  if (step !== EVERY_ELEMENT)
    return step < json.length ? select(json[step], rest, rest[0] === EVERY_ELEMENT ? 'quoted' : style) : [];
  const isDouble = rest[0] === EVERY_ELEMENT;
  const inner = isDouble || style === 'flat' ? 'flat' : 'quoted';
  const found = json
    .map((item) => select(item, isDouble ? rest.slice(1) : rest, inner))
    .filter(({ length }) => length > 0);
  if (found.length === 0) return [];
  return found.length === 1 && !isDouble && style !== 'quoted' ? found[0] : [`[${found.flat()}]`];
}

function textAt(json: Json | undefined, path: readonly PathStep[] | undefined): string | null {
  return json === undefined || !path ? null : (select(json, path, 'raw')[0] ?? null);
}

/** Undefined unless all paths are constants that can be followed on vectors. */
function lookupsOf([, ...paths]: readonly Argument[]) {
  const lookups = paths.map(({ constant }) =>
    typeof constant === 'string' ? pathLookup(parsePath(constant)) : undefined,
  );
  return lookups.every((lookup) => lookup !== undefined) ? lookups : undefined;
}

/** `get_json_object` for several constant paths. */
export const getJsonObjects = defineScalar({
  name: '$get_json_objects',
  params: [ONLY_STRING],
  rest: ONLY_STRING,
  returns: ([, ...paths]) => structType(paths.map((_, i) => field(`c${i}`, STRING))),
  neverFails: true,
  bind({ args }) {
    const paths = args.slice(1).map(({ constant }) => parsePath(constant as string));
    return (text: string) => {
      const json = parseJson(text, LENIENT_JSON);
      return paths.map((path) => textAt(json, path));
    };
  },
  bindVector({ args }) {
    const lookups = lookupsOf(args);
    return lookups && (([texts], rowCount, context) => structVector(rowCount, lookedUp(texts, lookups, context)));
  },
});

export const getJsonObject = defineScalar({
  name: 'get_json_object',
  doc: "The part of JSON text at a path of `$`, `.name`, `['name']`, `[0]` and `[*]`, or NULL.",
  params: [ONLY_STRING, ONLY_STRING],
  returns: STRING,
  neverFails: true,
  bind() {
    let last: { path: string; steps: PathStep[] | undefined } | undefined;
    return (text: string, path: string) => {
      if (last?.path !== path) last = { path, steps: parsePath(path) };
      return textAt(parseJson(text, LENIENT_JSON), last.steps);
    };
  },
  bindVector({ args }) {
    const lookups = lookupsOf(args);
    return lookups && (([texts], _, context) => lookedUp(texts, lookups, context)[0]);
  },
  together: '$get_json_objects',
  examples: { "get_json_object('{\"sizes\": [4, 9]}', '$.sizes[1]')": '9' },
});

export const jsonArrayLength = defineScalar({
  name: 'json_array_length',
  doc: 'The number of elements in a JSON array, or NULL for other text.',
  params: [ONLY_STRING],
  returns: INT,
  neverFails: true,
  scalar(text: string) {
    const json = parseJson(text, LENIENT_JSON);
    return Array.isArray(json) ? json.length : null;
  },
  bindVector: () => jsonArrayLengths,
  examples: { "json_array_length('[4, [9, 1]]')": '2' },
});

export const jsonObjectKeys = defineScalar({
  name: 'json_object_keys',
  doc: 'The keys of a JSON object, or NULL for other text.',
  params: [ONLY_STRING],
  returns: arrayType(STRING),
  neverFails: true,
  scalar(text: string) {
    const json = parseJson(text, LENIENT_JSON);
    return json instanceof JsonObject ? json.entries.map(([key]) => key) : null;
  },
  bindVector: () => jsonKeyLists,
  examples: { 'json_object_keys(\'{"w": 4, "h": 9}\')': '[w, h]' },
});
