// The templates of to_number and to_char, such as `S$9,999.00`.
import { absolute, formatDecimal } from '../../core/decimal.js';
import { SqlError } from '../../core/errors.js';
import { type DecimalType, decimalType, MAX_PRECISION } from '../../core/types.js';

export type Template = Readonly<{
  /** `<`, `S`, `MI`, `$`, `.`, `PR` and runs of digits and commas. */
  tokens: readonly string[];
  type: DecimalType;
}>;

const isDigits = (token: string) => /^[09,]/.test(token);
const digitsIn = (text: string) => text.replace(/[^09]/g, '').length;

function faultOf(text: string): [subcondition: string, reason: string] | undefined {
  if (text === '') return ['EMPTY', 'it is empty'];
  if (digitsIn(text) === 0) return ['WRONG_NUM_DIGIT', 'it has no digit'];
  if (['.', 'S', 'MI', '$', 'PR'].some((token) => text.split(token).length > 2))
    return ['WRONG_NUM_TOKEN', 'a sign, point or $ is repeated'];
  if (/[09.].*\$/.test(text)) return ['CUR_MUST_BEFORE_DIGIT', '$ must come before the digits'];
  if (/\..*,/.test(text)) return ['THOUSANDS_SEPS_MUST_BEFORE_DEC', 'commas must come before the point'];
  if (/(?<![09]),|,(?![09])/.test(text)) return ['CONT_THOUSANDS_SEPS', 'a comma needs digits on both sides'];
  if (!/^(?:MI)?S?(?:MI)?\$?[09,]*\.?[09]*S?(?:MI)?(?:PR)?$/.test(text))
    return ['UNEXPECTED_TOKEN', 'it has an unknown or misplaced part'];
  return digitsIn(text) > MAX_PRECISION ? ['WRONG_NUM_DIGIT', `it has over ${MAX_PRECISION} digits`] : undefined;
}

export function parseTemplate(written: string): Template {
  const text = written.toUpperCase().replaceAll('G', ',').replaceAll('D', '.');
  const fault = faultOf(text);
  if (fault) throw new SqlError(`INVALID_FORMAT.${fault[0]}`, `'${written}' is no number format: ${fault[1]}.`);
  return {
    tokens: [...(text.endsWith('PR') ? ['<'] : []), ...text.match(/[09,]+|MI|PR|./g)!],
    type: decimalType(digitsIn(text), digitsIn(text.split('.')[1] ?? '')),
  };
}

/** A group that starts with 0 needs all of its digits. Groups are matched from the right. */
function fitsGroups(written: string, token: string): boolean {
  const found = written.split(',').reverse();
  const expected = token.split(',').reverse();
  return (
    found.length <= expected.length &&
    expected.every((group, i) =>
      group.startsWith('0') ? found[i]?.length === group.length : (found[i] ?? '').length <= group.length,
    )
  );
}

/** The unscaled value, or undefined when the text does not match. */
export function readNumber(text: string, { tokens, type }: Template): bigint | undefined {
  let rest = text;
  const take = (expected: RegExp) => {
    const found = expected.exec(rest)?.[0] ?? '';
    rest = rest.slice(found.length);
    return found;
  };
  let whole = '';
  let fraction = '';
  let isNegative = false;
  let isAfterPoint = false;
  for (const token of tokens) {
    if (isDigits(token)) {
      const digits = take(/^[\d,\s]*/).replace(/\s/g, '');
      if (!fitsGroups(digits, isAfterPoint ? token.replaceAll('0', '9') : token)) return undefined;
      if (isAfterPoint) fraction = digits;
      else whole = digits.replaceAll(',', '');
    } else if (token === '.') {
      take(/^\./);
      isAfterPoint = true;
    } else if (token === '$') {
      if (!take(/^\$/)) return undefined;
    } else if (token === 'PR') {
      if (isNegative && !take(/^>/)) return undefined;
    } else if (/[-<]/.test(take(token === 'S' ? /^[+-]/ : token === 'MI' ? /^-/ : /^</))) isNegative = !isNegative;
  }
  if (rest.trim() !== '' || whole + fraction === '') return undefined;
  return BigInt((isNegative ? '-' : '') + whole + fraction.padEnd(type.scale, '0'));
}

/** A value that the template cannot show in full becomes # signs. */
export function writeNumber(unscaled: bigint, scale: number, { tokens, type }: Template): string {
  const [written, writtenFraction = ''] = formatDecimal(absolute(unscaled), scale).split('.');
  const width = type.precision - type.scale;
  const whole = written.replace(/^0+/, '');
  const fraction = writtenFraction.replace(/0+$/, '');
  const fits = whole.length <= width && fraction.length <= type.scale;
  const digits = [...(fits ? whole.padStart(width) + fraction.padEnd(type.scale, '0') : '#'.repeat(type.precision))];
  const isNegative = unscaled < 0n;
  let result = '';
  // Signs stay next to the digits, on either side.
  const addSpace = () => {
    result = result.replace(/[<+-]*$/, ' $&');
  };
  const addSign = (sign: string) => {
    result = result.replace(/\.$/, ' ').replace(/ *$/, `${sign}$&`);
  };
  for (const token of tokens) {
    if (isDigits(token)) {
      for (const group of token.split(/(,)/)) {
        for (const _ of group) {
          const character = group === ',' ? (/\d$/.test(result) ? ',' : ' ') : digits.shift()!;
          if (character !== ' ') result += character;
          else if (group.startsWith('0')) result += '0';
          else addSpace();
        }
      }
    } else if (token === '.') result = `${result.replace(/ $/, '0')}.`;
    else if (token === 'S') addSign(isNegative ? '-' : '+');
    else if (token === '$' || (token === '<' && isNegative)) result += token;
    else if (isNegative) addSign(token === 'MI' ? '-' : '>');
    else if (token !== '<') result = result.replace(/\.$/, ' ') + (token === 'MI' ? ' ' : '  ');
  }
  result = result.replace(/\.(?= |$)/, ' ');
  return /^[+-]?$/.test(result) ? `${result}0` : result;
}
