// Looking into JSON text without a schema.

import { type Json, JsonObject } from '../../core/json-reader.js';
import { arrayType, INT, STRING } from '../../core/types.js';
import { defineScalar } from '../definition.js';
import { ONLY_STRING } from '../parameters.js';
import { LENIENT_JSON, parseJson, printJson, unquotedJson } from './json-text.js';

const EVERY_ELEMENT = Symbol('[*]');
type Step = string | number | typeof EVERY_ELEMENT;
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

function parsePath(path: string): Step[] | undefined {
  const steps = [...path.slice(1).matchAll(STEP)];
  const end = steps.reduce((length, [text]) => length + text.length, 1);
  if (path[0] !== '$' || !END.test(path.slice(end))) return undefined;
  return steps.map(([, index, dotted, quoted]) =>
    index === '*' ? EVERY_ELEMENT : (dotted ?? quoted ?? Number(index)),
  );
}

/** The text of each match. */
function select(json: Json, path: readonly Step[], style: Style): string[] {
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

export const getJsonObject = defineScalar({
  name: 'get_json_object',
  doc: "The part of JSON text at a path of `$`, `.name`, `['name']`, `[0]` and `[*]`, or NULL.",
  params: [ONLY_STRING, ONLY_STRING],
  returns: STRING,
  neverFails: true,
  bind() {
    let last: { path: string; steps: Step[] | undefined } | undefined;
    return (text: string, path: string) => {
      if (last?.path !== path) last = { path, steps: parsePath(path) };
      const json = parseJson(text, LENIENT_JSON);
      const found = json === undefined || !last.steps ? [] : select(json, last.steps, 'raw');
      return found[0] ?? null;
    };
  },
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
  examples: { 'json_object_keys(\'{"w": 4, "h": 9}\')': '[w, h]' },
});
