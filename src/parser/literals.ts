// Numbers, strings, typed literals and intervals.
import { digitCount, parseDecimal, rescale } from '../core/decimal.js';
import { type Span, SqlError } from '../core/errors.js';
import { MICROS_PER_UNIT } from '../core/interval-text.js';
import {
  BIGINT,
  BINARY,
  BOOLEAN,
  type DataType,
  type DayTimeUnit,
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
import { rangeTest } from '../functions/ranges.js';
import type { Term } from '../logical/syntax.js';
import { type Alternative, at, build, expect, gate, mark, on, peek, rule } from './grammar.js';
import { identifier, stringValue } from './names.js';
import { checkedDecimal, SIMPLE_TYPES } from './types.js';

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

function numberLiteral(image: string, span: Span): Term {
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

function typedLiteral(name: string, text: string, span: Span): Term {
  if (name === 'x') {
    if (!/^[\da-f]*$/i.test(text)) throw new SqlError('INVALID_TYPED_LITERAL', `'${text}' is not hexadecimal.`, span);
    return literalTerm(new Uint8Array(Buffer.from(text.length % 2 ? `0${text}` : text, 'hex')), BINARY, span);
  }
  const type = SIMPLE_TYPES.get(name);
  if (type && isDatetime(type)) return { kind: 'TypedLiteral', text, type, span };
  throw new SqlError('UNSUPPORTED_TYPED_LITERAL', `There are no literals of type ${name.toUpperCase()}.`, span);
}

const interval = rule('interval', (): Term => {
  const span = mark();
  expect('INTERVAL');
  const amount = expect('<string>|<number>');
  const unitName = identifier();
  return build(() => {
    const count = amount.image.replace(/^'|'$/g, '');
    const unit = unitName.toLowerCase().replace(/s$/, '');
    if (/^[+-]?\d{1,8}$/.test(count)) {
      if (unit === 'year' || unit === 'month')
        return literalTerm(
          Number(count) * (unit === 'year' ? 12 : 1),
          { kind: 'yearMonthInterval', start: unit, end: unit },
          span(),
        );
      const start = unit as DayTimeUnit;
      if (Object.hasOwn(MICROS_PER_UNIT, unit))
        return literalTerm(
          BigInt(count) * MICROS_PER_UNIT[start],
          { kind: 'dayTimeInterval', start, end: start },
          span(),
        );
    }
    throw new SqlError('INVALID_TYPED_LITERAL', 'An interval is a whole number and a unit.', span());
  });
});

/** Words after which a string is an operand. */
const BEFORE_OPERAND = 'CASE|WHEN|THEN|ELSE|NOT|DISTINCT|ALL';

export const literalAlternatives = (span: () => Span): Alternative<Term>[] => [
  on('<number>', ({ image }) => build(() => numberLiteral(image, span()))),
  on('- <number>', ({ image }) => build(() => numberLiteral(`-${image}`, span()))),
  ['<string>', () => literalTerm(stringValue(), STRING, span())],
  on('NULL', () => literalTerm(null, VOID, span())),
  on('TRUE|FALSE', () =>
    literalTerm(
      build(() => peek(0).tokenType.name === 'TRUE'),
      BOOLEAN,
      span(),
    ),
  ),
  ['INTERVAL <string>|<number>', interval],
  [
    gate('typed literal', () => at('<word> <string>') && !at(BEFORE_OPERAND)),
    () => {
      const [name, text] = [identifier(), stringValue()];
      return build(() => typedLiteral(name.toLowerCase(), text, span()));
    },
  ],
];
