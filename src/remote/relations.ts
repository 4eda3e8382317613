// The steps of a DataFrame as Spark Connect's relations.
import { SqlError, unsupported } from '../core/errors.js';
import { BIGINT, containsType, isAnsiInterval, isIntegral } from '../core/types.js';
import type { FrameQuery, FrameStep } from '../logical/frame-syntax.js';
import type { Query, SelectQuery, TableQuery, Term } from '../logical/syntax.js';
import { expressionOf, nameSql, sortKeyOf } from './expressions.js';
import { wireLiteralOf } from './literals.js';
import type { Message } from './protocol.js';
import { ddlOf, ipcOfRows } from './rows.js';
import { sqlRelation } from './sql.js';
import { wireSchemaOf } from './types.js';

const expressionsOf = (terms: readonly Term[]) => terms.map(expressionOf);

function constantIn(term: Term) {
  if (term.kind === 'Literal') return term;
  throw unsupported('On a cluster, an expression in place of a plain value');
}

/** Refuses any other number, which the encoder would wrap or round. */
function wholeNumberIn(term: Term, bits: 32 | 64): string {
  const { value, type } = constantIn(term);
  if (isIntegral(type) && (bits === 64 || type.kind !== 'bigint')) return String(value);
  throw new SqlError('INVALID_ARGUMENT', `${value} is not a whole number of ${bits} bits.`);
}

function readOf({ name, isPath, morePaths = [], options, columns, hasDefaultFormat }: TableQuery): Message {
  if (!isPath) return { table: { name: nameSql(name), options } };
  const { format, detect, ...rest } = options ?? {};
  const files = {
    format: hasDefaultFormat ? undefined : format,
    schema: columns && ddlOf(columns),
    paths: [...name, ...morePaths],
  };
  return { files: { ...files, options: detect?.toLowerCase() === 'true' ? { ...rest, detect } : rest } };
}

/** The items of a grouping start with its keys, which the server adds by itself. */
function selectionOf({ items, groupBy, groupingSets }: SelectQuery, input: Message): Message {
  if (!groupBy) return { project: { input, items: expressionsOf(items) } };
  return {
    aggregate: {
      input,
      kind: groupingSets ? 'GROUPING_SETS' : 'GROUP_BY',
      keys: expressionsOf(groupBy),
      aggregates: expressionsOf(items.slice(groupBy.length)),
      sets: groupingSets?.map((set) => ({ items: expressionsOf(set) })),
    },
  };
}

/** Arrow carries neither the names, which may repeat, nor the fields of an interval. */
function uploadOf({ rows, schema }: Extract<FrameStep, { kind: 'LocalRows' }>): Message {
  if (rows.length === 0) return { localRows: { schema: ddlOf(schema) } };
  const numbered = schema.map((column, i) => ({ ...column, name: `_${i}` }));
  const items = schema.map(({ name, type }, i) => {
    const column: Term = { kind: 'Name', parts: [numbered[i].name] };
    const term: Term = containsType(type, isAnsiInterval)
      ? { kind: 'Cast', term: column, type, orNull: false }
      : column;
    return expressionOf({ kind: 'Alias', term, name });
  });
  return { project: { input: { localRows: { data: ipcOfRows(rows, numbered) } }, items } };
}

function stepOf(step: Query | FrameStep, inputs: readonly Message[]): Message {
  const [input, right] = inputs;
  switch (step.kind) {
    case 'Table':
      return { read: readOf(step) };
    case 'TableFunction': {
      const [start, end, stride, partitionCount] = step.args.map((arg, i) => wholeNumberIn(arg, i < 3 ? 64 : 32));
      return { range: { start, end, step: stride, partitionCount } };
    }
    case 'LocalRows':
      return uploadOf(step);
    case 'Checkpoint':
      return { checkpoint: { text: step.relation.identity } };
    case 'Select':
      return selectionOf(step, input);
    case 'GroupedPivot': {
      const pivot = {
        column: expressionOf(step.column),
        values: step.values?.map((term) => wireLiteralOf(constantIn(term))),
      };
      return {
        aggregate: {
          input,
          kind: 'PIVOT',
          keys: expressionsOf(step.keys),
          aggregates: expressionsOf(step.aggregates),
          pivot,
        },
      };
    }
    case 'Melt': {
      const values = step.values && { items: expressionsOf(step.values) };
      return { unpivot: { ...step, input, ids: expressionsOf(step.ids), values } };
    }
    case 'Transpose':
      return { transpose: { input, keys: step.index && [expressionOf(step.index)] } };
    case 'Conform':
      return { conform: { input, schema: wireSchemaOf(step.schema) } };
    case 'Tail':
      return { tail: { input, count: step.count } };
    case 'Filter':
      return { filter: { input, condition: expressionOf(step.condition) } };
    case 'Aliased':
      return { alias: { input, name: step.name } };
    case 'Hint':
      return { hint: { input, name: step.name } };
    case 'Sort':
      return { sort: { input, keys: step.keys.map(sortKeyOf), isGlobal: !step.isWithinPartitions } };
    case 'Limit':
      return { [step.limit ? 'limit' : 'offset']: { input, count: wholeNumberIn(step.limit ?? step.offset!, 32) } };
    case 'Join':
      return {
        join: {
          left: input,
          right,
          kind: step.joinKind.toUpperCase(),
          on: step.on && expressionOf(step.on),
          using: step.using,
        },
      };
    case 'SetOperation':
      return { setOperation: { left: input, right, operator: step.operator.toUpperCase(), all: step.all } };
    case 'UnionByName':
      return {
        setOperation: {
          left: input,
          right,
          operator: 'UNION',
          all: true,
          byName: true,
          allowsMissing: step.allowsMissing,
        },
      };
    case 'WithColumns':
      return { withColumns: { input, items: expressionsOf(step.items).map(({ alias }) => alias) } };
    case 'RenameColumns':
      return { rename: { input, pairs: step.renames.map(([from, to]) => ({ from, to })) } };
    case 'NameColumns':
      return { nameColumns: { input, names: step.names } };
    case 'DropColumns':
      return { drop: { input, names: step.names, columns: expressionsOf(step.columns) } };
    case 'Deduplicate':
      return { deduplicate: { input, names: step.names, byAll: !step.names } };
    case 'Sample':
      return {
        sample: { input, lower: step.lower, upper: step.upper, seed: String(step.seed), sortsFirst: step.isSplit },
      };
    case 'SampleBy': {
      const fractions = step.fractions.map(([stratum, fraction]) => ({ stratum: wireLiteralOf(stratum), fraction }));
      return { sampleBy: { input, column: expressionOf(step.column), fractions, seed: String(step.seed) } };
    }
    case 'RepartitionByRange':
      return {
        repartitionBy: { input, keys: step.keys.map((key) => ({ sortKey: sortKeyOf(key) })), count: step.count },
      };
    case 'Repartition':
      return step.keys.length > 0
        ? { repartitionBy: { input, keys: expressionsOf(step.keys), count: step.count } }
        : { repartition: { input, count: step.count, shuffles: step.shuffles } };
    case 'DropMissing':
      return { dropMissing: { input, names: step.names, minPresent: step.minPresent } };
    case 'FillMissing': {
      // The server takes whole numbers only as BIGINT here.
      const values = step.fills.map(({ value }) =>
        wireLiteralOf(isIntegral(value.type) ? { ...value, type: BIGINT } : value),
      );
      return { fill: { input, names: step.fills.flatMap(({ names = [] }) => names), values } };
    }
    case 'ReplaceValues':
      return {
        replace: {
          input,
          names: step.names,
          pairs: step.pairs.map(([from, to]) => ({ from: wireLiteralOf(from), to: wireLiteralOf(to) })),
        },
      };
    case 'Describe':
      return { describe: { input, names: step.names } };
    case 'Summary':
      return { summary: { input, names: step.statistics } };
    case 'Crosstab':
      return { crosstab: { input, first: step.names[0], second: step.names[1] } };
    case 'Correlation':
      return { [step.measure]: { input, first: step.names[0], second: step.names[1] } };
    case 'Quantiles':
      return { quantiles: { ...step, input } };
    case 'FrequentItems':
      return { frequentItems: { ...step, input } };
    default:
      throw unsupported(`On a cluster, the step ${step.kind}`);
  }
}

/** The plan id is what `df.col()` refers to. */
export const relationOf = ({ id, step, source }: FrameQuery, inputs: readonly Message[]): Message => ({
  common: { planId: id },
  ...(source ? sqlRelation(source.sql, source.parameters).root : stepOf(step, inputs)),
});
