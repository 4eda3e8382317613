// Numbers, strings, typed literals and intervals.
import { digitCount, parseDecimal, rescale } from '../core/decimal.js';
import { type Span, SqlError } from '../core/errors.js';
import { adviceOnType } from '../core/habits.js';
import { parseUnitList } from '../core/interval-parse.js';
import {
  BIGINT,
  BINARY,
  BOOLEAN,
  type DataType,
  DOUBLE,
  FLOAT,
  INT,
  isDatetime,
  SMALLINT,
  STRING,
  TINYINT,
  VOID,
} from '../core/types.js';
import type { Value } from '../core/values.js';
import { specialWordIn } from '../functions/datetime/special-values.js';
import { rangeTest } from '../functions/ranges.js';
import { callTerm, type Term } from '../logical/syntax.js';
import { type Alternative, at, build, gate, on, peek } from './grammar.js';
import { AT_INTERVAL, interval, unitListLiteral } from './intervals.js';
import { identifier, stringValue } from './names.js';
import { checkedDecimal, SIMPLE_TYPES, timeIsUnsupported } from './types.js';

export const literalTerm = (value: Value, type: DataType, span?: Span): Term => ({
  kind: 'Literal',
  value,
  type,
  span,
});

const SUFFIX_TYPES = new Map([
  ['Y', TINYINT],
  ['S', SMALLINT],
  ['L', BIGINT],
  ['F', FLOAT],
  ['D', DOUBLE],
]);

export function numberLiteral(image: string, span: Span): Term {
  const [, digits, suffix] = /^(.*?)(BD|[LSYDF]|)$/.exec(image.toUpperCase())!;
  const isWhole = /^-?\d+$/.test(digits);
  const wanted = SUFFIX_TYPES.get(suffix) ?? (suffix === '' && digits.includes('E') ? DOUBLE : undefined);
  const outOfRange = () =>
    new SqlError('INVALID_NUMERIC_LITERAL_RANGE', `The literal ${image} is outside the range of its type.`, span);
  if (wanted === DOUBLE || wanted === FLOAT) {
    const value = wanted === FLOAT ? Math.fround(Number(digits)) : Number(digits);
    if (!Number.isFinite(value)) throw outOfRange();
    return literalTerm(value, wanted, span);
  }
  const integral =
    isWhole && suffix !== 'BD'
      ? (wanted ? [wanted] : [INT, BIGINT]).find((type) => rangeTest(type)(BigInt(digits)))
      : undefined;
  if (integral) return literalTerm(integral === BIGINT ? BigInt(digits) : Number(digits) | 0, integral, span);
  const parsed = parseDecimal(digits);
  if (wanted || !parsed) throw outOfRange();
  const scale = Math.max(parsed.scale, 0);
  const type = checkedDecimal(Math.max(digitCount(parsed.unscaled) + scale - parsed.scale, scale), scale, span);
  return literalTerm(rescale(parsed.unscaled, parsed.scale, scale), type, span);
}

/** Words such as 'today' read the statement's clock, which only functions can. */
const specialDatetime = (text: string, type: DataType, span: Span): Term | undefined =>
  isDatetime(type) && specialWordIn(text) ? callTerm(`to_${type.kind}`, [literalTerm(text, STRING)], span) : undefined;

function typedLiteral(name: string, text: string, span: Span): Term {
  if (name === 'x') {
    if (!/^[\da-f]*$/i.test(text)) throw new SqlError('INVALID_TYPED_LITERAL', `'${text}' is not hexadecimal.`, span);
    return literalTerm(new Uint8Array(Buffer.from(text.length % 2 ? `0${text}` : text, 'hex')), BINARY, span);
  }
  if (name === 'time') throw timeIsUnsupported(span);
  if (name === 'interval') {
    const list = parseUnitList(text);
    if (!list)
      throw new SqlError('INVALID_TYPED_LITERAL', `'${text}' is not an interval, such as '1 day 2 hours'.`, span);
    return unitListLiteral(list, span);
  }
  const type = SIMPLE_TYPES.get(name);
  if (type && isDatetime(type)) return specialDatetime(text, type, span) ?? { kind: 'TypedLiteral', text, type, span };
  throw new SqlError(
    'UNSUPPORTED_TYPED_LITERAL',
    `There are no literals of type ${name.toUpperCase()}.${adviceOnType(name) ?? ''}`,
    span,
  );
}

export const stringLiteral = (span: () => Span) => literalTerm(stringValue(), STRING, span());

/** Words after which a string is an operand. */
const BEFORE_OPERAND = 'CASE|WHEN|THEN|ELSE|NOT|DISTINCT|ALL';

/** A primary reads a number or a string without these, but Chevrotain learns from them that it may start with one. */
export const literalAlternatives = (span: () => Span): Alternative<Term>[] => [
  on('<number>', ({ image }) => build(() => numberLiteral(image, span()))),
  on('- <number>', ({ image }) => build(() => numberLiteral(`-${image}`, span()))),
  ['<string>', () => stringLiteral(span)],
  on('NULL', () => literalTerm(null, VOID, span())),
  on('TRUE|FALSE', () =>
    literalTerm(
      build(() => peek(0).tokenType.name === 'TRUE'),
      BOOLEAN,
      span(),
    ),
  ),
  [AT_INTERVAL, interval],
  [
    gate('typed literal', () => at('<word> <string>') && !at(BEFORE_OPERAND)),
    () => {
      const name = identifier();
      const text = stringValue();
      return build(() => typedLiteral(name.toLowerCase(), text, span()));
    },
  ],
];
