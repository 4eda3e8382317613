// A client's expressions as the terms that a DataFrame's columns build.

import { castTerm } from '../../analyzer/frames/known-inputs.js';
import {
  Column,
  expressionTerm,
  nameTerm,
  operandsOf,
  regexTerm,
  updatedStruct,
  valueTerm,
} from '../../api/dataframe/column.js';
import { SqlError, unsupported } from '../../core/errors.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import type { FrameBound, FunctionTerm, SortItem, Term, WindowSpecification } from '../../logical/syntax.js';
import { callTerm } from '../../logical/syntax.js';
import { literalTerm } from '../../parser/literals.js';
import { parseDataType } from '../../parser/parse.js';
import type { Alias, Bound, Call, Expression, Expressions, SortKey } from './messages.js';
import { required } from './messages.js';
import { refusalOf } from './refusals.js';
import { constantIn, typeOf } from './types.js';

/** The DataFrames that subqueries may name, by their plan ids. */
export type References = ReadonlyMap<string, FrameQuery>;

const RENAMED_FUNCTIONS = new Map([
  ['==', '='],
  ['product', '$product'],
]);
/** The DataFrame API passes IGNORE NULLS to these as one more argument, at this position. */
const NULL_TREATMENT_POSITIONS = new Map([
  ['nth_value', 2],
  ['lag', 3],
  ['lead', 3],
]);

const frameIdOf = (planId: string | undefined) => (planId === undefined ? undefined : Number(planId));

function caseOf(args: readonly Term[]): Term {
  const branches = Array.from({ length: args.length >> 1 }, (_, i) => [args[2 * i], args[2 * i + 1]] as const);
  return { kind: 'Case', branches, otherwise: args.length % 2 === 1 ? args.at(-1) : undefined };
}

export class Terms {
  constructor(private readonly references: References = new Map()) {}

  all(expressions: readonly Expression[]): Term[] {
    return expressions.map((expression) => this.of(expression));
  }

  of(given: Expression): Term {
    const expression = required(given, 'an expression');
    switch (expression.kind) {
      case 'literal': {
        const { value, type } = constantIn(expression.literal);
        return literalTerm(value, type);
      }
      case 'column': {
        const { name = '', planId, isMetadata } = expression.column;
        if (isMetadata) throw unsupported('A metadata column, instead of input_file_name(),');
        return nameTerm(name, frameIdOf(planId));
      }
      case 'star':
        return nameTerm(expression.star.name ?? '*', frameIdOf(expression.star.planId));
      case 'regex':
        return regexTerm(expression.regex.name ?? '');
      case 'sql':
        return expressionTerm(expression.sql.text);
      case 'call':
        return this.#call(expression.call);
      case 'callByName':
        return this.#call(expression.callByName);
      case 'alias':
        return this.alias(expression.alias);
      case 'cast': {
        const { input, type, typeSql, mode } = expression.cast;
        if (mode === 'LEGACY') throw unsupported('A cast without ANSI rules');
        return castTerm(this.of(input), type ? typeOf(type) : parseDataType(typeSql), mode === 'TRY');
      }
      case 'lambda': {
        const { body, parameters } = expression.lambda;
        return { kind: 'Lambda', parameters: parameters.map(({ parts }) => parts[0]), body: this.of(body) };
      }
      case 'variable':
        return { kind: 'Name', parts: expression.variable.parts };
      case 'window':
        return this.#window(expression.window);
      case 'extract':
        return { kind: 'Subscript', term: this.of(expression.extract.input), index: this.of(expression.extract.key) };
      case 'updateField': {
        const { input, path, value } = expression.updateField;
        return updatedStruct(this.of(input), path, value ? this.of(value) : undefined);
      }
      case 'subquery':
        return this.#subquery(expression.subquery);
      case 'sortKey':
        throw new SqlError('INVALID_ARGUMENT', 'asc() and desc() belong in orderBy, or in the order of a window.');
      default:
        throw refusalOf(expression.kind);
    }
  }

  alias({ input, names, metadata }: Alias): Term {
    const { term } = new Column(this.of(input)).alias(names);
    return term.kind === 'Alias' && metadata ? { ...term, metadata } : term;
  }

  sortItem({ input, direction, nulls }: SortKey): SortItem {
    const nullsFirst = nulls === 'NO_PLACE' ? undefined : nulls === 'FIRST';
    return { term: this.of(input), ascending: direction !== 'DESCENDING', nullsFirst };
  }

  arguments(given: readonly Expression[]): Pick<FunctionTerm, 'args' | 'argumentNames'> {
    const names = given.map((arg) => (arg.kind === 'namedArgument' ? arg.namedArgument.name : undefined));
    return {
      args: given.map((arg) => this.of(arg.kind === 'namedArgument' ? arg.namedArgument.value : arg)),
      argumentNames: names.some((name) => name !== undefined) ? names : undefined,
    };
  }

  #call({ name: written, args: given, isDistinct }: Call): Term {
    const name = RENAMED_FUNCTIONS.get(written) ?? written.toLowerCase();
    const { args, argumentNames } = this.arguments(given);
    if (name === 'when') return caseOf(args);
    if (name === 'struct') return { kind: 'Struct', fields: args };
    if (name === 'unwrap_udt') throw refusalOf('machineLearning');
    if ((name === 'and' || name === 'or') && args.length === 2)
      return callTerm(name, [...operandsOf(args[0], name), args[1]]);
    const last = args.at(-1);
    if (NULL_TREATMENT_POSITIONS.get(name) === args.length - 1 && last?.kind === 'Literal')
      return { ...callTerm(name, args.slice(0, -1)), ignoreNulls: last.value === true };
    return { ...callTerm(name, args), argumentNames, distinct: isDistinct };
  }

  #window({ call, partitionBy, orderBy, frame }: Expressions['window']): Term {
    const specification: WindowSpecification = {
      partitionBy: this.all(partitionBy),
      orderBy: orderBy.map((key) => this.sortItem(key)),
      frame: frame
        ? {
            unit: frame.unit === 'ROWS' ? 'rows' : 'range',
            start: this.#bound(frame.start, 'PRECEDING'),
            end: this.#bound(frame.end, 'FOLLOWING'),
          }
        : undefined,
    };
    return new Column(this.of(call)).over({ specification }).term;
  }

  /** An offset has its sign, and so always follows. A small one is an INT, as a RANGE over dates needs. */
  #bound(bound: Bound, unboundedSide: 'PRECEDING' | 'FOLLOWING'): FrameBound {
    if (required(bound, 'the bound of a frame').isCurrentRow) return 'CURRENT ROW';
    if (!bound.offset) return { side: unboundedSide };
    const offset = this.of(bound.offset);
    const isWhole =
      offset.kind === 'Literal' && offset.type.kind === 'bigint' && Number.isSafeInteger(Number(offset.value));
    return { side: 'FOLLOWING', offset: isWhole ? valueTerm(Number(offset.value)) : offset };
  }

  #subquery({ planId, mode, tested }: Expressions['subquery']): Term {
    if (mode === 'TABLE') throw refusalOf('userTableFunction');
    const query = required(this.references.get(planId), 'the DataFrame of a subquery');
    return {
      kind: 'Subquery',
      mode: mode === 'IN' ? 'in' : mode === 'EXISTS' ? 'exists' : 'scalar',
      query,
      tested: this.all(tested),
    };
  }
}
