// The small tables that the DataFrame tests share.
import { expect } from 'vitest';
import { openSession } from '../support/sessions.mjs';

export const arraysIn = async (frame) => (await frame.run()).arrays();
export const sortedArraysIn = async (frame) => (await arraysIn(frame)).sort((a, b) => (`${a}` < `${b}` ? -1 : 1));
export const failure = (condition, text = '') => ({
  condition: expect.stringContaining(condition),
  message: expect.stringContaining(text),
});
export const throwing = (condition, text) => expect.objectContaining(failure(condition, text));

export async function openShop(options) {
  const session = await openSession(options);
  const sales = session.createDataFrame(
    [
      [1, 'north', 'tea', 10],
      [2, 'north', 'jam', 20],
      [3, 'south', 'tea', 30],
      [4, 'south', 'tea', null],
      [5, 'west', 'jam', 50],
    ],
    'id INT, region STRING, item STRING, amount INT',
  );
  const regions = session.createDataFrame(
    [
      ['north', 'Ada'],
      ['south', 'Bo'],
      ['east', 'Cy'],
    ],
    'region STRING, manager STRING',
  );
  sales.createTempView('sales');
  regions.createTempView('regions');
  return { session, sales, regions };
}
