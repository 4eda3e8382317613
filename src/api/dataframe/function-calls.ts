// How the arguments of `functions.name(...)` become a call.
import { randomInt } from 'node:crypto';
import { callTerm, type FunctionTerm, type Term } from '../../logical/syntax.js';
import { Column, nameTerm, type Operand, valueTerm } from './column.js';
import { isRecord } from './sql-values.js';

/** A function of columns is a lambda, as in `transform('prices', (price) => price.multiply(2))`. An object is a map of options. */
export type Argument =
  Operand | Readonly<Record<string, string | number | boolean>> | ((...parameters: Column[]) => Operand);

/** A string names a column, except at these positions, where PySpark too takes it as text. */
const TEXT_POSITIONS: readonly (readonly [positions: readonly number[], names: string])[] = [
  [
    [0],
    'concat_ws date_trunc format_string locate raise_error schema_of_csv schema_of_json timestampadd timestampdiff',
  ],
  [
    [1],
    `array_append array_contains array_position array_prepend array_remove assert_true date_format decode element_at encode
    from_unixtime from_utc_timestamp get_json_object instr listagg map_contains_key next_day split string_agg substring_index
    to_date to_timestamp to_utc_timestamp trunc unix_timestamp from_csv from_json try_to_date`,
  ],
  [[2], 'array_insert lag lead lpad rpad'],
  [[1, 2], 'array_join regexp_extract regexp_replace translate'],
  [[1, 2, 3], 'session_window window'],
];
const textPositions = new Map(
  TEXT_POSITIONS.flatMap(([positions, names]) => names.split(/\s+/).map((name) => [name, positions])),
);

const takesText = (name: string, position: number) =>
  name === 'json_tuple' ? position > 0 : textPositions.get(name)?.includes(position);

let lastVariable = 0;

function lambdaTerm(lambda: (...parameters: Column[]) => Operand): Term {
  const parameters = Array.from({ length: Math.max(1, lambda.length) }, () => `lambda_${++lastVariable}`);
  return {
    kind: 'Lambda',
    parameters,
    body: valueTerm(lambda(...parameters.map((name) => new Column(nameTerm(name))))),
  };
}

function argumentTerm(value: Argument, isText = false): Term {
  if (typeof value === 'function') return lambdaTerm(value);
  if (isRecord(value) && !(value instanceof Column))
    return callTerm(
      'map',
      Object.entries(value).flatMap((entry) => entry.map((part) => valueTerm(String(part)))),
    );
  return typeof value === 'string' && !isText ? nameTerm(value) : valueTerm(value as Operand);
}

/** PySpark names the characters to trim last, and SQL first. */
const TRIMS = new Set(['trim', 'ltrim', 'rtrim']);

const SEEDED = new Set(['rand', 'randn', 'random', 'uuid']);

export function callOf(name: string, args: readonly Argument[]): FunctionTerm {
  if (SEEDED.has(name) && args.length === 0) return { ...callTerm(name, []), remoteSeed: randomInt(2 ** 47) };
  const terms = args.map((arg, i) => argumentTerm(arg, takesText(name, i)));
  return callTerm(name, TRIMS.has(name) ? terms.reverse() : terms);
}
