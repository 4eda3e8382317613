// A query block that calls session_window() reads a column `session_window`. By itself that is the time of a row with
// its gap after it. Where the block groups by it, the windows that touch within a group are first joined into one.

import { SqlError, unsupported } from '../core/errors.js';
import { findNamed, sameName } from '../core/names.js';
import type { DataType } from '../core/types.js';
import { CALENDAR_INTERVAL, INT, quoteIdentifier, TIMESTAMP } from '../core/types.js';
import { wrongArgumentCount } from '../functions/overloads.js';
import { findFunction } from '../functions/registry.js';
import { expressionKey } from '../logical/canonical.js';
import { contains } from '../logical/expression.js';
import { positionalArguments } from '../logical/named-arguments.js';
import { filter } from '../logical/plan.js';
import type { SelectQuery, Term } from '../logical/syntax.js';
import { callsIn, callTerm } from '../logical/syntax.js';
import { literalTerm } from '../parser/literals.js';
import { parseExpression } from '../parser/parse.js';
import type { Context, Relation } from './context.js';
import { resolveTerm } from './expressions.js';
import { byOrdinal, isKeywordAll } from './group-by.js';
import { extended } from './pipes.js';
import { copyReplacing } from './time-windows.js';

const NAME = 'session_window';
const QUALIFIER = '$session';

/** `$keys` stands for the other things that the block groups by. Each step sees the columns of those before it. */
const JOINING_STEPS = [
  // A row opens a session unless the window of an earlier row reaches it.
  `IF(max(\`$end\`) OVER (PARTITION BY \`$keys\` ORDER BY \`$start\` ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
      >= \`$start\`, NULL, \`$start\`) AS \`$opening\``,
  'max(`$opening`) OVER (PARTITION BY `$keys` ORDER BY `$start`) AS `$first`',
  'max(`$end`) OVER (PARTITION BY `$keys`, `$first`) AS `$last`',
];

const nameTerm = (name: string): Term => ({ kind: 'Name', parts: [name] });
const aliasTerm = (term: Term, name: string): Term => ({ kind: 'Alias', term, name });
const withoutAlias = (term: Term) => (term.kind === 'Alias' ? term.term : term);
const castTerm = (term: Term, type: DataType): Term => ({ kind: 'Cast', term, type, orNull: false, span: term.span });

/** The terms of GROUP BY, with positions, aliases and ALL replaced by what they stand for. */
function groupTermsOf({ items, groupBy = [] }: SelectQuery, input: Relation, context: Context): Term[] {
  if (isKeywordAll(groupBy, input)) {
    const isPlain = (term: Term) =>
      callsIn([term], NAME).length > 0 ||
      !contains(resolveTerm(term, { context, columns: input.columns }), 'Aggregate');
    return items.map(withoutAlias).filter(isPlain);
  }
  return groupBy.map((term) => {
    const isAlias = term.kind === 'Name' && term.parts.length === 1 && !findNamed(input.columns, term.parts[0]);
    const aliased = isAlias && items.find((item) => item.kind === 'Alias' && sameName(item.name, term.parts[0]));
    return withoutAlias(aliased || (byOrdinal(term, items, 'GROUP') ?? term));
  });
}

/** Adds `$start` and `$end`. As in Spark, a row goes if it has no time, or a gap that is not positive. */
function withOwnWindows(input: Relation, [time, gap]: readonly Term[], context: Context): Relation {
  const scope = { context, columns: input.columns };
  const start = resolveTerm(time, scope).type.kind === 'timestamp_ntz' ? time : castTerm(time, TIMESTAMP);
  const length = resolveTerm(gap, scope).type.kind === 'string' ? castTerm(gap, CALENDAR_INTERVAL) : gap;
  if (!/Interval$/.test(resolveTerm(length, scope).type.kind))
    throw new SqlError(
      'DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE',
      "The gap of a session is an interval, such as '5 minutes'.",
      gap.span,
    );
  const started = extended(input, [aliasTerm(start, '$start')], context);
  const { plan, columns } = extended(
    started,
    [aliasTerm(callTerm('+', [nameTerm('$start'), length]), '$end')],
    context,
  );
  const lasts = resolveTerm(callTerm('>', [nameTerm('$end'), nameTerm('$start')]), { context, columns });
  return { plan: filter(plan, [lasts]), columns };
}

function withJoinedWindows(own: Relation, keys: readonly Term[], context: Context): Relation {
  const key = keys.length > 0 ? keys : [literalTerm(0, INT)];
  const names = key.map((_, i) => `$key${i}`);
  const keyed = extended(
    own,
    key.map((term, i) => aliasTerm(term, names[i])),
    context,
  );
  const stepOf = (sql: string) => parseExpression(sql.replace('`$keys`', () => names.map(quoteIdentifier).join(', ')));
  return JOINING_STEPS.reduce((relation, sql) => extended(relation, [stepOf(sql)], context), keyed);
}

export function withSessionWindow(select: SelectQuery, input: Relation, context: Context): [SelectQuery, Relation] {
  const { items, groupBy, groupingSets } = select;
  const calls = callsIn([...items, ...(groupBy ?? [])], NAME);
  if (calls.length === 0) return [select, input];
  const argumentLists = calls.map((call) => positionalArguments(call, findFunction(NAME)!));
  const wrong = argumentLists.find(({ length }) => length !== 2);
  if (wrong) throw wrongArgumentCount(NAME, [2, 2], wrong.length);
  const keyOf = (args: readonly Term[]) =>
    args.map((arg) => expressionKey(resolveTerm(arg, { context, columns: input.columns }))).join();
  if (new Set(argumentLists.map(keyOf)).size > 1)
    throw new SqlError('_LEGACY_ERROR_TEMP_1039', 'A query block can have only one session window.', calls[1].span);
  if (groupingSets) throw unsupported('A session window with ROLLUP, CUBE or GROUPING SETS', calls[0].span);

  const readsWindow = (term: Term) =>
    callsIn([term], NAME).length > 0 || (term.kind === 'Name' && sameName(term.parts[0], NAME));
  const groups = groupTermsOf(select, input, context);
  const isGrouped = groups.some(readsWindow);
  const own = withOwnWindows(input, argumentLists[0], context);
  const keys = groups.filter((term) => !readsWindow(term));
  const bounded = isGrouped ? withJoinedWindows(own, keys, context) : own;
  const [start, end] = isGrouped ? ['$first', '$last'] : ['$start', '$end'];
  const fields = [aliasTerm(nameTerm(start), 'start'), aliasTerm(nameTerm(end), 'end')];
  const { plan, columns } = extended(bounded, [aliasTerm({ kind: 'Struct', fields }, NAME)], context);

  const column = { ...columns.at(-1)!, qualifier: [QUALIFIER], hidden: items.some(({ kind }) => kind === 'Star') };
  const copies = new Map(calls.map((call) => [call, { kind: 'Name', parts: [QUALIFIER, NAME], span: call.span }]));
  return [
    { ...select, ...copyReplacing({ items, groupBy }, copies) },
    { plan, columns: [...input.columns.filter(({ name }) => !sameName(name, NAME)), column] },
  ];
}
