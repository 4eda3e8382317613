// An unresolved expression, with the methods of Spark's Java API.
import { SqlError, toSqlError } from '../../core/errors.js';
import { arrayType, STRING } from '../../core/types.js';
import { literalOf, type Parameter } from '../../engine/parameters.js';
import { textOf } from '../../logical/column-names.js';
import { callTerm, type SortItem, type Term, type WindowSpecification } from '../../logical/syntax.js';
import { parseDataType, parseExpression } from '../../parser/parse.js';

/** A string is the name of a column. */
export type ColumnOrName = Column | string;
/** A string is a value. */
export type Operand = Column | Parameter;
/** Arguments may be given one by one, or in an array. */
export type Several<T> = readonly (T | readonly T[])[];

export const flat = <T>(items: Several<T>) => items.flat() as T[];

export function valueTerm(value: Operand): Term {
  if (value instanceof Column) return value.term;
  const { value: constant, type } = literalOf(value, 'A value');
  return { kind: 'Literal', value: constant, type };
}

const NAME_PART = /`((?:[^`]|``)*)`|([^.`]+)/g;
const NAME = new RegExp(`^(?:${NAME_PART.source})(?:\\.(?:${NAME_PART.source}))*$`);

/** Dots separate the parts, and backticks keep one together. Unlike in SQL, nothing else needs quoting. */
function partsOf(name: string): string[] {
  if (typeof name !== 'string' || !NAME.test(name))
    throw new SqlError(
      'INVALID_ATTRIBUTE_NAME_SYNTAX',
      `'${name}' is not a column or the name of one. Put backticks around a name that holds a dot.`,
    );
  return [...name.matchAll(NAME_PART)].map(([, quoted, plain]) => plain ?? quoted.replaceAll('``', '`'));
}

export function nameTerm(name: string, frameId?: number): Term {
  const parts = partsOf(name);
  return name === '*' || name.endsWith('.*')
    ? { kind: 'Star', qualifier: parts.slice(0, -1), frameId }
    : { kind: 'Name', parts, frameId };
}

/** A regular expression stands between backticks, perhaps after a qualifier. Anything else is a name. */
export function regexTerm(text: string): Term {
  const [, qualifier, pattern] = /^(?:([^`]+)\.)?`(.+)`$/s.exec(text) ?? [];
  if (pattern === undefined) return nameTerm(text);
  return { kind: 'Star', qualifier: qualifier ? partsOf(qualifier) : [], pattern };
}

/** Sets the field at a path such as `'address.city'`, or drops it if there is no `value`. */
export function updatedStruct(struct: Term, path: string, value?: Term): Term {
  const names: Term = { kind: 'Literal', value: partsOf(path), type: arrayType(STRING, false) };
  return value ? callTerm('$with_field', [struct, names, value]) : callTerm('$without_field', [struct, names]);
}

export const columnTerm = (column: ColumnOrName) => (column instanceof Column ? column.term : nameTerm(column));

export function expressionTerm(expression: Column | string): Term {
  if (expression instanceof Column) return expression.term;
  if (typeof expression !== 'string')
    throw new SqlError(
      'INVALID_ARGUMENT',
      `Expected a Column or SQL text, but got a ${typeof expression}. Columns compare with methods, such as equalTo() and gt().`,
    );
  try {
    const term = { ...parseExpression(expression), writtenAs: expression };
    // A new alias takes the place of a written one, and so starts from the inner term.
    return term.kind === 'Alias' ? { ...term, term: { ...term.term, writtenAs: expression } } : term;
  } catch (error) {
    throw toSqlError(error).locate(expression);
  }
}

export const sortItemOf = (column: ColumnOrName): SortItem => ({
  term: columnTerm(column),
  ...((column instanceof Column && column.order) || { ascending: true }),
});

/** `a.and(b).and(c)` is one call, so that a long chain is not a deep one. */
export const operandsOf = (term: Term, name: string) =>
  term.kind === 'Function' && term.name === name && !term.operand && term.writtenAs === undefined ? term.args : [term];

export class Column {
  constructor(
    readonly term: Term,
    readonly order?: Omit<SortItem, 'term'>,
  ) {}

  plus(other: Operand): Column {
    return this.#call('+', other);
  }

  minus(other: Operand): Column {
    return this.#call('-', other);
  }

  multiply(other: Operand): Column {
    return this.#call('*', other);
  }

  divide(other: Operand): Column {
    return this.#call('/', other);
  }

  mod(other: Operand): Column {
    return this.#call('%', other);
  }

  equalTo(other: Operand): Column {
    return this.#call('=', other);
  }

  eqNullSafe(other: Operand): Column {
    return this.#call('<=>', other);
  }

  gt(other: Operand): Column {
    return this.#call('>', other);
  }

  geq(other: Operand): Column {
    return this.#call('>=', other);
  }

  lt(other: Operand): Column {
    return this.#call('<', other);
  }

  leq(other: Operand): Column {
    return this.#call('<=', other);
  }

  bitwiseAND(other: Operand): Column {
    return this.#call('&', other);
  }

  bitwiseOR(other: Operand): Column {
    return this.#call('|', other);
  }

  bitwiseXOR(other: Operand): Column {
    return this.#call('^', other);
  }

  like(other: Operand): Column {
    return this.#call('LIKE', other);
  }

  ilike(other: Operand): Column {
    return this.#call('ILIKE', other);
  }

  rlike(other: Operand): Column {
    return this.#call('RLIKE', other);
  }

  contains(other: Operand): Column {
    return this.#call('contains', other);
  }

  startsWith(other: Operand): Column {
    return this.#call('startswith', other);
  }

  endsWith(other: Operand): Column {
    return this.#call('endswith', other);
  }

  not(): Column {
    return this.#call('not');
  }

  negate(): Column {
    return this.#call('-');
  }

  isNull(): Column {
    return this.#call('isnull');
  }

  isNotNull(): Column {
    return this.#call('isnotnull');
  }

  isNaN(): Column {
    return this.#call('isnan');
  }

  and(other: Operand): Column {
    return new Column(callTerm('and', [...operandsOf(this.term, 'and'), valueTerm(other)]));
  }

  or(other: Operand): Column {
    return new Column(callTerm('or', [...operandsOf(this.term, 'or'), valueTerm(other)]));
  }

  asc(): Column {
    return new Column(this.term, { ascending: true });
  }

  asc_nulls_first(): Column {
    return new Column(this.term, { ascending: true, nullsFirst: true });
  }

  asc_nulls_last(): Column {
    return new Column(this.term, { ascending: true, nullsFirst: false });
  }

  desc(): Column {
    return new Column(this.term, { ascending: false });
  }

  desc_nulls_first(): Column {
    return new Column(this.term, { ascending: false, nullsFirst: true });
  }

  desc_nulls_last(): Column {
    return new Column(this.term, { ascending: false, nullsFirst: false });
  }

  notEqual(other: Operand): Column {
    return this.equalTo(other).not();
  }

  between(low: Operand, high: Operand): Column {
    return new Column({ ...callTerm('and', [this.geq(low).term, this.leq(high).term]), operand: this.term });
  }

  isin(...values: Several<Operand>): Column {
    return new Column(callTerm('in', [this, ...flat(values)].map(valueTerm)));
  }

  substr(start: Operand, length: Operand): Column {
    return this.#call('substring', start, length);
  }

  getItem(key: Operand): Column {
    return new Column({ kind: 'Subscript', term: this.term, index: valueTerm(key) });
  }

  getField(name: string): Column {
    return new Column({ kind: 'Field', term: this.term, name });
  }

  /** The struct with this field added or replaced. `path` may lead into inner structs, as `'address.city'` does. */
  withField(path: string, value: Operand): Column {
    return new Column(updatedStruct(this.term, path, valueTerm(value)));
  }

  dropFields(...paths: Several<string>): Column {
    return new Column(flat(paths).reduce((struct, path) => updatedStruct(struct, path), this.term));
  }

  /** `type` is SQL, such as `'DECIMAL(10,2)'`. */
  cast(type: string): Column {
    return new Column({ kind: 'Cast', term: this.term, type: parseDataType(type), orNull: false });
  }

  try_cast(type: string): Column {
    return new Column({ kind: 'Cast', term: this.term, type: parseDataType(type), orNull: true });
  }

  /** Several names are for the columns of a generator. */
  alias(...given: Several<string>): Column {
    const names = flat(given);
    const term = this.term.kind === 'Alias' ? this.term.term : this.term;
    return new Column(
      names.length === 1 ? { kind: 'Alias', term, name: names[0] } : { kind: 'MultiAlias', term, names },
    );
  }

  as(...names: Several<string>): Column {
    return this.alias(...names);
  }

  when(condition: Column | string, value: Operand): Column {
    return new Column({
      kind: 'Case',
      branches: [...this.#openBranches('when'), [expressionTerm(condition), valueTerm(value)]],
    });
  }

  otherwise(value: Operand): Column {
    return new Column({ kind: 'Case', branches: this.#openBranches('otherwise'), otherwise: valueTerm(value) });
  }

  over(window?: Readonly<{ specification: WindowSpecification }>): Column {
    if (this.term.kind !== 'Function')
      throw new SqlError(
        'UNSUPPORTED_EXPR_FOR_WINDOW',
        `over() follows an aggregate or window function, which ${this} is not.`,
      );
    return new Column({
      kind: 'Window',
      call: this.term,
      window: window?.specification ?? { partitionBy: [], orderBy: [] },
    });
  }

  toString(): string {
    return textOf(this.term);
  }

  /** Stops `column + 1` and `column > 1`, which JavaScript would turn into text and `false`. */
  valueOf(): never {
    throw new SqlError(
      'INVALID_ARGUMENT',
      "JavaScript's operators do not work on a Column. Use its methods, such as plus() and gt(), or SQL text.",
    );
  }

  #call(name: string, ...others: Operand[]): Column {
    return new Column(callTerm(name, [this.term, ...others.map(valueTerm)]));
  }

  #openBranches(method: string) {
    if (this.term.kind === 'Case' && !this.term.otherwise) return this.term.branches;
    throw new SqlError('INVALID_ARGUMENT', `${method}() must follow when().`);
  }
}
