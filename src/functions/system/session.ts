// What a query can learn of its surroundings, and how it can fail on purpose.
import { userInfo } from 'node:os';
import { SqlError, unsupported } from '../../core/errors.js';
import { BIGINT, INT, STRING, typeName, VOID } from '../../core/types.js';
import { version } from '../../core/version.js';
import { ANY } from '../coercion.js';
import { type CallSite, defineMacro, defineScalar } from '../definition.js';

export const typeOf = defineMacro({
  name: 'typeof',
  doc: 'The type of an expression, which is not evaluated.',
  arity: [1, 1],
  expand([value], { call, describe, literal }) {
    const name = literal(typeName(describe(value).type), STRING);
    return call('$first', name, value);
  },
  examples: { 'typeof(array(2.5))': 'array<decimal(2,1)>' },
});

/** Keeps an expression in the plan without evaluating it, so that an aggregate in it still groups the query. */
export const first = defineScalar({
  name: '$first',
  params: [STRING, ANY],
  returns: STRING,
  nullable: 'never',
  neverFails: true,
  bindLazy: (_, [value]) => value,
});

export const raiseError = defineScalar({
  name: 'raise_error',
  doc: 'Fails the query with a message.',
  params: [STRING],
  returns: VOID,
  seesNulls: true,
  scalar(message: string | null) {
    throw new SqlError('USER_RAISED_EXCEPTION', String(message));
  },
  examples: { "if(2 > 1, 'fine', raise_error('impossible'))": 'fine' },
});

export const assertTrue = defineMacro({
  name: 'assert_true',
  doc: 'NULL if a condition is true. Otherwise it fails the query, with the given message.',
  arity: [1, 2],
  display: ([test, message = `'${test}' is not true!`]) => `assert_true(${test}, ${message})`,
  expand: ([test, message], { call, literal }) =>
    call(
      'if',
      test,
      literal(null, VOID),
      call('raise_error', message ?? literal('The condition is not true.', STRING)),
    ),
  examples: { 'assert_true(2 > 1)': 'NULL' },
});

const fact = (names: string[], doc: string, read: (site: CallSite<unknown>) => string, display?: () => string) =>
  defineMacro({
    name: names[0],
    aliases: names.slice(1),
    doc,
    display,
    arity: [0, 0],
    expand: (_, { literal }, site) => literal(read(site!), STRING),
    examples: { [`length(${names[0]}()) > 0`]: 'true' },
  });

export const facts = [
  fact(['version'], "Hearth's version.", version),
  fact(['current_user', 'user', 'session_user'], 'The user that runs the process.', () => userInfo().username),
  fact(['current_catalog'], 'The name of the catalog.', () => 'spark_catalog'),
  fact(
    ['current_schema', 'current_database'],
    'The current database.',
    ({ database }) => database,
    () => 'current_schema()',
  ),
];

/** The analyzer resolves it wherever it can be used. */
export const inputFileName = defineMacro({
  name: 'input_file_name',
  doc: 'The URL of the file that a row was read from, or empty for a row from no file. It must come before any join or union.',
  arity: [0, 0],
  expand() {
    throw unsupported('`input_file_name` outside SELECT, WHERE, GROUP BY and ORDER BY');
  },
  examples: { 'length(input_file_name())': '0' },
});

const PLACE = { nondeterministic: 'positional', params: [], nullable: 'never', neverFails: true } as const;

export const sparkPartitionId = defineScalar({
  name: 'spark_partition_id',
  doc: 'The number of the part of the input that the row is in.',
  display: () => 'SPARK_PARTITION_ID()',
  ...PLACE,
  returns: INT,
  bindLazy: (_call, _args, context) => () => context.partition,
  examples: { 'spark_partition_id()': '0' },
});

const ROW_BITS = 33n;

export const monotonicallyIncreasingId = defineScalar({
  name: 'monotonically_increasing_id',
  doc: 'A number that is unique and rises from row to row, with gaps between parts of the input.',
  ...PLACE,
  returns: BIGINT,
  bindLazy(_call, _args, context) {
    let current: { partition: number; next: bigint } | undefined;
    return () => {
      const { partition } = context;
      if (current?.partition !== partition) current = { partition, next: BigInt(partition) << ROW_BITS };
      return current.next++;
    };
  },
  examples: { 'monotonically_increasing_id()': '0' },
});
