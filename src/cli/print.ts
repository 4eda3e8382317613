// Results on standard output.
import type { Result } from '../api/results/result.js';
import type { TextFormat } from '../api/results/text-formats.js';

/** A plan reads best without a frame around it. */
export function printResult(result: Result, format: TextFormat): void {
  const isPlan =
    format === 'table' &&
    result.columns.length === 1 &&
    result.columns[0].name === 'plan' &&
    result.format('hive').startsWith('== ');
  const text = result.format(isPlan ? 'hive' : format);
  if (text !== '') process.stdout.write(`${text}\n`);
}
