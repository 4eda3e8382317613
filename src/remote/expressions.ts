import { unsupported } from '../core/errors.js';
import { quoteIfNeeded, STRING, typeSql } from '../core/types.js';
import { functionNameOf } from '../logical/call-names.js';
import { textOf } from '../logical/column-names.js';
import type { FrameBound, FunctionTerm, LiteralTerm, QualifiedName, SortItem, Term } from '../logical/syntax.js';
import type { Constant } from './literals.js';
import { wireLiteralOf } from './literals.js';
import type { Message } from './protocol.js';

/** A longer chain of AND or OR is halved, since the server limits how deep a message may be. */
const MAX_CHAIN = 16;

export const nameSql = (parts: QualifiedName) => parts.map(quoteIfNeeded).join('.');
const call = (name: string, args: readonly Message[], isDistinct?: boolean) => ({ call: { name, args, isDistinct } });

export const constantOf = (constant: Constant): Message => ({ literal: wireLiteralOf(constant) });

function chainOf(name: string, operands: readonly Message[]): Message {
  if (operands.length <= MAX_CHAIN) return operands.reduce((left, right) => call(name, [left, right]));
  const half = operands.length >> 1;
  return call(name, [chainOf(name, operands.slice(0, half)), chainOf(name, operands.slice(half))]);
}

function callOf(term: FunctionTerm, args: readonly Message[]): Message {
  const name = functionNameOf(term).toLowerCase();
  if (term.filter || term.withinGroup || term.argumentNames || term.ignoreNulls) throw untranslatable(term);
  if (name === 'and' || name === 'or') return chainOf(name, args);
  if (name === '$product') return call('product', args);
  if (name === '$with_field' || name === '$without_field') {
    const path = nameSql((term.args[1] as LiteralTerm).value as string[]);
    return { updateField: { input: args[0], path, value: args[2] } };
  }
  return call(name, term.remoteSeed === undefined ? args : [{ literal: { bigint: term.remoteSeed } }], term.distinct);
}

const untranslatable = (term: Term) =>
  unsupported(`On a cluster, extending the SQL text around ${textOf(term)} with Column methods`);

function boundOf(bound: FrameBound): Message {
  if (bound === 'CURRENT ROW') return { isCurrentRow: true };
  if (!bound.offset) return { isUnbounded: true };
  if (bound.offset.kind !== 'Literal') throw untranslatable(bound.offset);
  const { value, type } = bound.offset;
  return { offset: constantOf({ value: bound.side === 'PRECEDING' ? -(value as number) : value, type }) };
}

export const sortKeyOf = ({ term, ascending, nullsFirst = ascending }: SortItem): Message => ({
  input: expressionOf(term),
  direction: ascending ? 'ASCENDING' : 'DESCENDING',
  nulls: nullsFirst ? 'FIRST' : 'LAST',
});

export const expressionOf = (term: Term): Message => translate(term, []);

/** `variables` are those of the lambdas around it. */
function translate(term: Term, variables: readonly string[]): Message {
  if (term.writtenAs !== undefined) return { sql: { text: term.writtenAs } };
  const inner = (child: Term) => translate(child, variables);
  switch (term.kind) {
    case 'Literal':
      return constantOf(term);
    case 'Name':
      return variables.includes(term.parts[0])
        ? { variable: { parts: term.parts } }
        : { column: { name: nameSql(term.parts), planId: term.frameId } };
    case 'Star':
      if (term.pattern !== undefined) return { regex: { name: [...term.qualifier, `\`${term.pattern}\``].join('.') } };
      return { star: term.qualifier.length > 0 ? { name: `${nameSql(term.qualifier)}.*` } : { planId: term.frameId } };
    case 'Function':
      return callOf(term, term.args.map(inner));
    case 'Cast':
      return { cast: { input: inner(term.term), typeSql: typeSql(term.type), mode: term.orNull ? 'TRY' : undefined } };
    case 'Case':
      return call('when', [...term.branches.flat(), ...(term.otherwise ? [term.otherwise] : [])].map(inner));
    case 'Struct':
      return call('struct', term.fields.map(inner));
    case 'Field':
      return { extract: { input: inner(term.term), key: constantOf({ value: term.name, type: STRING }) } };
    case 'Subscript':
      return { extract: { input: inner(term.term), key: inner(term.index) } };
    case 'Lambda': {
      const body = translate(term.body, [...variables, ...term.parameters]);
      return { lambda: { body, parameters: term.parameters.map((name) => ({ parts: [name] })) } };
    }
    case 'Alias':
      return { alias: { input: inner(term.term), names: [term.name] } };
    case 'MultiAlias':
      return { alias: { input: inner(term.term), names: term.names } };
    case 'Window': {
      if (typeof term.window === 'string') throw untranslatable(term);
      const { partitionBy, orderBy, frame } = term.window;
      return {
        window: {
          call: inner(term.call),
          partitionBy: partitionBy.map(inner),
          orderBy: orderBy.map(sortKeyOf),
          frame: frame && { unit: frame.unit.toUpperCase(), start: boundOf(frame.start), end: boundOf(frame.end) },
        },
      };
    }
    default:
      throw untranslatable(term);
  }
}
