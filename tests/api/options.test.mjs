// No options object ignores a name or a value that it does not know.
import { expect, test } from 'vitest';
import { Session } from '../../dist/index.js';
import { openSession } from '../support/sessions.mjs';

const TYPES = { parameters: ['INT'], returns: 'INT' };

const CALLS = {
  'Session.open': (_, options) => Session.open(options),
  newSession: (session, options) => session.newSession(options),
  query: (session, options) => session.query('SELECT 1', options),
  stream: (session, options) => session.stream('SELECT 1', options).next(),
  sql: (session, options) => session.sql('SELECT 1', options),
  serveUi: (session, options) => session.serveUi(options),
  'udf.register': (session, options) => session.udf.register('same', (x) => x, { ...TYPES, ...options }),
  rows: async (session, options) => (await session.query('SELECT 1')).rows(options),
  arrays: async (session, options) => (await session.query('SELECT 1')).arrays(options),
  take: (session, options) => session.range(1).take(1, options),
  'show, after a count': (session, options) => session.range(1).show(1, options),
  sample: (session, options) => session.range(1).sample(0.5, options),
  randomSplit: (session, options) => session.range(1).randomSplit([1, 1], options),
  unionByName: (session, options) => session.range(1).unionByName(session.range(1), options),
};
const FRAME_METHODS =
  'run collect count first toArrow stream show showString checkpoint localCheckpoint unpersist dropna';
for (const method of FRAME_METHODS.split(' '))
  CALLS[`DataFrame.${method}`] = (session, options) => session.range(1)[method](options);

test.for(Object.keys(CALLS))('%s refuses an unknown option', async (name) => {
  const session = await openSession();
  await expect(async () => CALLS[name](session, { colour: 1 })).rejects.toThrow(/INVALID_ARGUMENT.*colour/);
});

test('a new session does not pretend to take a restriction', async () => {
  const session = await openSession();
  expect(() => session.newSession({ readOnly: true })).toThrow(/no option readOnly for newSession/);
});

test('a misspelt name gets a suggestion, and a wrong value gets the choices', async () => {
  const session = await openSession();
  await expect(session.query('SELECT ?', { param: [1] })).rejects.toThrow(/Did you mean `params`/);
  await expect(session.query('SELECT ?', [1])).rejects.toThrow(/an object with the options params/);
  await expect(session.range(1).collect({ decimals: 'float' })).rejects.toThrow(/'string' or 'number', not 'float'/);
  await expect(session.range(1).count(AbortSignal.abort())).rejects.toThrow(/an object with the options signal/);
  expect(await session.range(1).collect({ bigint: true, signal: undefined })).toEqual([{ id: 0n }]);
});
