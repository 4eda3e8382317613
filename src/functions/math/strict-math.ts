// Java's StrictMath, by the algorithms of fdlibm. V8's own `exp` and `pow` often differ from it in the last digit.

const words = new DataView(new ArrayBuffer(8));

function highWord(value: number): number {
  words.setFloat64(0, value);
  return words.getInt32(0);
}

function fromHighWord(word: number): number {
  words.setInt32(0, word);
  words.setInt32(4, 0);
  return words.getFloat64(0);
}

/** The leading 21 bits, so that the product of two such heads is exact. */
const head = (value: number) => fromHighWord(highWord(value));

const logSeries = (x: number) =>
  0.5999999999999946 +
  x *
    (0.4285714285785502 +
      x * (0.33333332981837743 + x * (0.272728123808534 + x * (0.23066074577556175 + x * 0.20697501780033842))));
const expSeries = (x: number) =>
  0.16666666666666602 +
  x * (-0.0027777777777015593 + x * (6.613756321437934e-5 + x * (-1.6533902205465252e-6 + x * 4.1381367970572385e-8)));
// Each is a constant as a whole, then as a short head and the rest.
const LOG_FACTOR = 0.9617966939259756;
const LOG_FACTOR_HEAD = 0.9617967009544373;
const LOG_FACTOR_TAIL = -7.028461650952758e-9;
const LN2_HEAD = 0.6931471824645996;
const LN2_TAIL = -1.904654299957768e-9;
const LOG2_3_HALVES_HEAD = 0.5849624872207642;
const LOG2_3_HALVES_TAIL = 1.350039202129749e-8;

const FRACTION_BITS = 20;
const BIAS = 1023;
const twoTo = (exponent: number) => fromHighWord((exponent + BIAS) << FRACTION_BITS);

/** log2 as a head and a tail, from a series around 1 or 1.5. */
function log2Parts(value: number): [number, number] {
  const fraction = highWord(value) & 0xfffff;
  const exponent = (highWord(value) >> FRACTION_BITS) - BIAS + Number(fraction >= 0xbb67a);
  const isMiddle = fraction > 0x3988e && fraction < 0xbb67a;
  const center = isMiddle ? 1.5 : 1;
  const centerHead = isMiddle ? LOG2_3_HALVES_HEAD : 0;
  const centerTail = isMiddle ? LOG2_3_HALVES_TAIL : 0;
  const x = value / twoTo(exponent);
  const inverse = 1 / (x + center);
  const s = (x - center) * inverse;
  const sHead = head(s);
  const sumHead = fromHighWord(((highWord(x) >> 1) | 0x20000000) + 0x80000 + (Number(isMiddle) << 18));
  const sTail = inverse * (x - center - sHead * sumHead - sHead * (x - (sumHead - center)));
  const rest = s * s * (s * s) * logSeries(s * s) + sTail * (sHead + s);
  const seriesHead = head(3 + sHead * sHead + rest);
  const high = sHead * seriesHead;
  const low = sTail * seriesHead + (rest - (seriesHead - 3 - sHead * sHead)) * s;
  const productHead = head(high + low);
  const logHigh = LOG_FACTOR_HEAD * productHead;
  const logLow = LOG_FACTOR_TAIL * productHead + (low - (productHead - high)) * LOG_FACTOR + centerTail;
  const result = head(logHigh + logLow + centerHead + exponent);
  return [result, logLow - (result - exponent - centerHead - logHigh)];
}

function exp2(high: number, low: number): number {
  const sum = high + low;
  const whole = Math.abs(head(sum)) > 0.5 ? Math.sign(sum) * Math.round(Math.abs(sum)) : 0;
  const fraction = head(low + (high - whole));
  const u = fraction * LN2_HEAD;
  const v = (low - (fraction - (high - whole))) * Math.LN2 + fraction * LN2_TAIL;
  const z = u + v;
  const error = v - (z - u);
  const series = z - z * z * expSeries(z * z);
  return (1 - ((z * series) / (series - 2) - (error + z * error) - z)) * twoTo(whole);
}

const isOrdinary = (value: number) => Math.abs(value) > 1e-307 && Math.abs(value) < 1e307;

export function pow(base: number, exponent: number): number {
  if (exponent === 2) return base * base;
  if (exponent === -1) return 1 / base;
  const rough = base ** exponent;
  if (exponent === 1 || exponent === 0.5 || !isOrdinary(rough) || !isOrdinary(base) || Math.abs(exponent) > 2 ** 31)
    return rough;
  const [logHead, logTail] = log2Parts(Math.abs(base));
  const exponentHead = head(exponent);
  return Math.sign(rough) * exp2(exponentHead * logHead, (exponent - exponentHead) * logHead + exponent * logTail);
}

const LN2_HIGH = 0.6931471803691238;
const LN2_LOW = 1.9082149292705877e-10;

export function exp(value: number): number {
  const size = Math.abs(value);
  if (!(size > 2 ** -28 && size < 700)) return Math.exp(value);
  const whole = Math.trunc(Math.LOG2E * value + Math.sign(value) / 2);
  const high = value - whole * LN2_HIGH;
  const low = whole * LN2_LOW;
  const x = high - low;
  const series = x - x * x * expSeries(x * x);
  return (1 - (low - (x * series) / (2 - series) - high)) * twoTo(whole);
}

export function cosh(value: number): number {
  const size = Math.abs(value);
  if (!(size > Math.LN2 / 2 && size < 700)) return Math.cosh(value);
  const grown = exp(size);
  return 0.5 * grown + 0.5 / grown;
}
