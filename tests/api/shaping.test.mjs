import { describe, expect, test } from 'vitest';
import { startServer } from '../server/clients.mjs';
import { openShop } from './frames.mjs';
import { SHAPING_CASES } from './shaping-cases.mjs';

describe.each([
  ['locally', async () => ({})],
  ['through a server', async () => ({ remote: (await startServer()).url })],
])('%s', (_, optionsOf) => {
  test.each(Object.entries(SHAPING_CASES))('%s', async (_, [compute, expected]) => {
    expect(await compute(await openShop(await optionsOf()))).toEqual(expected);
  });
});
