// Flags state what a case is there to show, so that regenerating its text cannot hide the loss of that.
// `contains=X` and `lacks=X` speak of the text, and `fires=R` and `skips=R` of the optimizer's rule R.
import { expect, test } from 'vitest';
import { NORMALIZATION, OPTIMIZATION } from '../src/optimizer/optimize.ts';
import { goldenFiles, readGolden, runGolden } from './run.mjs';

const CHECKS = {
  contains: ({ actual }, text) => actual.includes(text),
  lacks: ({ actual }, text) => !actual.includes(text),
  fires: ({ fired }, rule) => fired.has(rule),
  skips: ({ fired }, rule) => !fired.has(rule),
};

test.each(goldenFiles)('%s', async (file) => {
  for (const testCase of await runGolden(file)) {
    const { sql, flags, expected, actual } = testCase;
    expect.soft(actual, sql).toBe(expected);
    for (const flag of flags) {
      const [check, subject] = flag.split('=');
      expect.soft(CHECKS[check](testCase, subject), `${flag}: ${sql}`).toBe(true);
    }
  }
});

test('every rule has a case in which it fires, and one in which it must not', () => {
  const rules = [...NORMALIZATION, ...OPTIMIZATION].flatMap(({ passes }) => passes).flatMap((pass) => pass.ruleNames);
  const flags = goldenFiles.flatMap(readGolden).flatMap((testCase) => testCase.flags);
  expect(new Set(flags.filter((flag) => /^(fires|skips)=/.test(flag)))).toEqual(
    new Set(rules.flatMap((rule) => [`fires=${rule}`, `skips=${rule}`])),
  );
});
