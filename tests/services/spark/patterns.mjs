// Generated regular expressions, matched here and by java.util.regex on the cluster. For more, set PATTERN_CASES.
import { expect, test } from 'vitest';
import { randomPattern, randomText } from '../../fuzz/patterns.mjs';
import { seeded } from '../../support/random.mjs';
import { arraysOf, openSession } from '../../support/sessions.mjs';
import { openRemote } from './cluster.mjs';

const CASE_COUNT = Number(process.env.PATTERN_CASES ?? 2000);

const hex = (text) => `'${Buffer.from(text).toString('hex')}'`;

test('generated patterns match as in Java', async () => {
  const random = seeded(1);
  const rows = random.times(CASE_COUNT, (id) => {
    // The last alternative never matches. It sees to it that there is a group 1.
    const pattern = `${randomPattern(random)}|(\\z.)`;
    return `(${id}, ${hex(pattern)}, array(${random.times(4, () => hex(randomText(random)))}))`;
  });
  const sql = `
    SELECT pattern, text, text RLIKE pattern, regexp_replace(text, pattern, '<$0>'), regexp_extract_all(text, pattern, 1)
    FROM (SELECT id, string(unhex(p)) AS pattern, explode(transform(texts, t -> string(unhex(t)))) AS text
      FROM VALUES ${rows} cases(id, p, texts))
    ORDER BY id, text`;
  expect(await arraysOf(await openSession(), sql)).toEqual(await arraysOf(await openRemote(), sql));
});
