// Inline code that compares text with constants. It tests their first bytes as one number, which decides most rows
// without a call.

import { equalWords } from '../../columnar/bytes.js';
import { viewOf } from '../../columnar/select.js';
import type { Code } from '../../core/code.js';
import { joined, js, TRUE } from '../../core/code.js';
import type { Emitter, Operand } from '../code.js';
import { emitCall, emitConstantText } from '../code.js';

/** Whether the bytes of `constant` lie at a place in the view, which must have that many. */
export function emitHasAt(view: Code, at: Code, constant: Uint8Array, emitter: Emitter): Code {
  if (constant.length === 0) return TRUE;
  const own = viewOf(constant);
  const width = constant.length >= 4 ? 4 : constant.length >= 2 ? 2 : 1;
  const read = width === 4 ? js`getInt32` : width === 2 ? js`getUint16` : js`getUint8`;
  const head = width === 4 ? own.getInt32(0, true) : width === 2 ? own.getUint16(0, true) : constant[0];
  const startsAlike = js`${view}.${read}(${at}, true) === ${emitter.constant(head)}`;
  if (constant.length === width) return startsAlike;
  return js`${startsAlike} && ${emitCall(emitter, equalWords, emitConstantText(constant, emitter), view, at)}`;
}

export function emitIsOneOf(text: Operand, constants: readonly (string | Uint8Array)[], emitter: Emitter): Code {
  const start = emitter.local(text.range![0]);
  const length = emitter.local(js`${text.range![1]} - ${start}`);
  const tests = constants.map((constant) => {
    const bytes = typeof constant === 'string' ? Buffer.from(constant) : constant;
    return js`(${length} === ${emitter.constant(bytes.length)} && ${emitHasAt(text.value, start, bytes, emitter)})`;
  });
  return joined(tests, js` || `);
}
