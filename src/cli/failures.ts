// How the program reports an error, or ends without one.
import { paint, printableLines } from './style.js';

/** Ends the program without a message. */
export class Exit {
  constructor(readonly status: number) {}
}

/** The script and line that an error comes from. */
export const scriptLines = new WeakMap<Error, string>();

export function report(error: Error): void {
  const [first, ...rest] = printableLines(error.message).split('\n');
  const [, condition = '', reason] = /^(\[[\w.]+\])?(.*)$/.exec(first)!;
  const place = scriptLines.has(error) ? paint('faint', `${printableLines(scriptLines.get(error)!)}: `) : '';
  const excerpt = rest.map((line) => (/^\s*\^+$/.test(line) ? paint('error', line) : line));
  const headline = condition ? paint('error', condition) + reason : paint('error', reason);
  process.stderr.write(`${[place + headline, ...excerpt].join('\n')}\n`);
}
