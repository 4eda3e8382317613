// Random values. Each depends only on the seed, the partition and the row's place in it.

import { SqlError } from '../../core/errors.js';
import { guardHeap } from '../../core/heap-guard.js';
import { BIGINT, type DataType, DOUBLE, INT, isNumeric, STRING, typeSql } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import { widerType } from '../coercion.js';
import { checkedLength, type Elements } from '../collection/shared.js';
import { constantOrNull } from '../constants.js';
import { type Builder, type CallSite, defineMacro, defineScalar, type Signature } from '../definition.js';
import { LOWER_HEX } from '../formats/byte-codes.js';
import { ARRAY_OR_NULL } from '../parameters.js';
import { MersenneTwister } from './mersenne-twister.js';
import { XorShift } from './xorshift.js';

/** The seed is the first argument. The generator starts afresh with each partition, from the seed plus its number. */
const seeded = <G>(
  name: string,
  Generator: new (seed: bigint) => G,
  signature: Signature,
  draw: (generator: G, argument: never) => Value,
) =>
  defineScalar({
    name,
    nondeterministic: 'positional',
    nullable: (args) => args[1]?.nullable ?? false,
    ...signature,
    neverFails: ({ args }) => args.length === 1,
    bindLazy(_, [seed, argument], context) {
      let current: { partition: number; generator: G } | undefined;
      return (row) => {
        const { partition } = context;
        if (current?.partition !== partition)
          current = { partition, generator: new Generator(((seed(row) as bigint | null) ?? 0n) + BigInt(partition)) };
        const value = argument?.(row);
        return value === null ? null : draw(current.generator, value as never);
      };
    },
  });

const ALPHABET = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

const uuidText = Buffer.from('00000000-0000-0000-0000-000000000000');
const DIGIT_PLACES = [...uuidText.keys()].filter((place) => uuidText[place] !== 0x2d);

function uuidFrom(generator: MersenneTwister): string {
  for (let i = 0; i < 4; i++) {
    const drawn = generator.next();
    // These bits tell the version and the variant.
    const word = i === 1 ? (drawn & ~0xf000) | 0x4000 : i === 2 ? (drawn & ~(1 << 30)) | (1 << 31) : drawn;
    for (let digit = 0; digit < 8; digit++)
      uuidText[DIGIT_PLACES[i * 8 + digit]] = LOWER_HEX[(word >>> (28 - digit * 4)) & 15];
  }
  return uuidText.toString('latin1');
}

function shuffled(generator: MersenneTwister, items: Elements): Elements {
  const result = [...items];
  items.forEach((item, i) => {
    const other = generator.below(i + 1);
    result[i] = result[other];
    result[other] = item;
  });
  return result;
}

export const draws = [
  seeded('$rand', XorShift, { params: [BIGINT], returns: DOUBLE }, (generator) => generator.nextDouble()),
  seeded('$randn', XorShift, { params: [BIGINT], returns: DOUBLE }, (generator) => generator.nextGaussian()),
  seeded('$randstr', XorShift, { params: [BIGINT, INT], returns: STRING }, (generator, length: number) => {
    if (length < 0) throw new SqlError('INVALID_PARAMETER_VALUE.LENGTH', 'The length cannot be negative.');
    guardHeap(checkedLength(length, 'randstr'));
    const text = Buffer.allocUnsafe(length);
    for (let i = 0; i < length; i++) text[i] = ALPHABET.charCodeAt(Math.abs(generator.nextBits(32) % ALPHABET.length));
    return text.toString('latin1');
  }),
  seeded('$uuid', MersenneTwister, { params: [BIGINT], returns: STRING }, uuidFrom),
  seeded(
    '$shuffle',
    MersenneTwister,
    { params: [BIGINT, ARRAY_OR_NULL], returns: ([, array]) => array.type },
    shuffled,
  ),
];

function constantArgument<E>(
  value: E,
  { describe }: Builder<E>,
  accepts: (type: DataType) => boolean,
  role: string,
): E {
  const { type } = describe(value);
  if (type.kind !== 'void' && !accepts(type))
    throw new SqlError('DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE', `The ${role} cannot be ${typeSql(type)}.`);
  constantOrNull(describe(value), `The ${role}`);
  return value;
}

function seedOf<E>(seed: E | undefined, build: Builder<E>, site?: CallSite<E>): E {
  return seed === undefined
    ? site!.seed()
    : constantArgument(seed, build, ({ kind }) => kind === 'int' || kind === 'bigint', 'seed');
}

function strictSeedOf<E>(seed: E | undefined, build: Builder<E>, site?: CallSite<E>): E {
  if (seed === undefined || build.describe(seed).constant !== undefined) return seedOf(seed, build, site);
  throw new SqlError('SEED_EXPRESSION_IS_UNFOLDABLE', 'The seed must be a constant.');
}

export const rand = defineMacro({
  name: 'rand',
  aliases: ['random'],
  doc: 'A random number from 0 up to 1. A seed makes the sequence repeatable.',
  arity: [0, 1],
  display: (args) => `rand(${args})`,
  expand: ([seed], build, site) => build.call('$rand', strictSeedOf(seed, build, site)),
  examples: { 'rand(0)': '0.7604953758285915' },
});

export const randn = defineMacro({
  name: 'randn',
  doc: 'A random number from the standard normal distribution. A seed makes the sequence repeatable.',
  arity: [0, 1],
  expand: ([seed], build, site) => build.call('$randn', strictSeedOf(seed, build, site)),
  examples: { 'abs(randn()) < 100': 'true' },
});

export const randstr = defineMacro({
  name: 'randstr',
  doc: 'A string of the given number of random letters and digits. A seed may follow.',
  arity: [1, 2],
  expand(args, build, site) {
    const length = constantArgument(args[0], build, (type) => isNumeric(type) || type.kind === 'string', 'length');
    return build.call('$randstr', seedOf(args[1], build, site), build.call('zeroifnull', build.cast(length, INT)));
  },
  examples: { 'length(randstr(12))': '12' },
});

function uniformType(a: DataType, b: DataType): DataType {
  if (a.kind === 'void' || b.kind === 'void') return DOUBLE;
  if (a.kind === 'decimal' && b.kind === 'decimal') return a.precision > b.precision ? a : b;
  const wider = ['double', 'float', 'decimal'].flatMap((kind) => [a, b].filter((type) => type.kind === kind));
  return wider[0] ?? widerType(a, b)!;
}

export const uniform = defineMacro({
  name: 'uniform',
  doc: 'A random number between two constants, which is whole if both are. A seed may follow.',
  arity: [2, 3],
  expand(args, build, site) {
    const { call, cast, describe } = build;
    const bounds = args.slice(0, 2).map((bound) => constantArgument(bound, build, isNumeric, 'bound'));
    const [low, high] = bounds.map((bound) => cast(bound, DOUBLE));
    const offset = call('*', call('-', high, low), call('$rand', seedOf(args[2], build, site)));
    return cast(call('+', low, offset), uniformType(describe(bounds[0]).type, describe(bounds[1]).type));
  },
  examples: { 'uniform(3, 9) BETWEEN 3 AND 9': 'true' },
});

export const uuid = defineMacro({
  name: 'uuid',
  doc: 'A random UUID of version 4. It is not fit to be a secret.',
  arity: [0, 1],
  display: () => 'uuid()',
  expand: ([seed], build, site) => build.call('$uuid', strictSeedOf(seed, build, site)),
  examples: { 'length(uuid())': '36' },
});

export const shuffle = defineMacro({
  name: 'shuffle',
  doc: 'An array in random order. A seed may follow.',
  arity: [1, 2],
  display: ([items]) => `shuffle(${items})`,
  expand: ([items, seed], build, site) => build.call('$shuffle', strictSeedOf(seed, build, site), items),
  examples: { 'sort_array(shuffle(array(5, 6)))': '[5, 6]' },
});
