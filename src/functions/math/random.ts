// Random numbers. Each depends only on the seed, the partition and the row's place in it.
import { BIGINT, DOUBLE } from '../../core/types.js';
import { defineMacro, defineScalar } from '../definition.js';
import { perPartition } from './xorshift.js';

export const seededRand = defineScalar({
  name: '$rand',
  nondeterministic: true,
  params: [BIGINT],
  returns: DOUBLE,
  nullable: 'never',
  neverFails: true,
  bindLazy(_, [seed], context) {
    const generator = perPartition(seed, context);
    return (row) => generator(row).nextDouble();
  },
});

export const rand = defineMacro({
  name: 'rand',
  aliases: ['random'],
  doc: 'A random number from 0 up to 1. A seed makes the sequence repeatable.',
  arity: [0, 1],
  expand: ([seed], { call }, occasion) => call('$rand', seed ?? occasion!.seed()),
  examples: { 'rand(0)': '0.7604953758285915' },
});
