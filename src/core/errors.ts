// The one error that users see.
import { type Condition, sqlStateOf } from './conditions.js';
import { adviceOnSyntax } from './habits.js';
import { withSecretsBlanked } from './secrets.js';

/** Offsets into the SQL text; `end` is exclusive. */
export type Span = Readonly<{ start: number; end: number }>;
/** Lines and columns both count from 1. */
export type Position = Readonly<{ line: number; column: number }>;
export type SerializedError = Readonly<{
  condition: Condition;
  reason: string;
  span: Span | undefined;
  stack: string | undefined;
}>;

const EXCERPT_RADIUS = 100;
/** The classes of SQLSTATE for a statement that is written wrongly, as opposed to one that meets bad data. */
const MISWRITTEN = /^(42|0A)/;
const VALUE_TOO_LARGE =
  /^(Invalid string length|Cannot create a string longer|Array buffer allocation failed|(Map|Set) maximum size)/;

export class SqlError extends Error {
  override readonly name = 'SqlError';
  readonly sqlState: string;
  position: Position | undefined;
  #place: Readonly<{ start: number; fragment: string }> | undefined;

  constructor(
    /** Spark's error condition, such as `UNRESOLVED_COLUMN.WITH_SUGGESTION`. */
    readonly condition: Condition,
    /** The message without the condition and the excerpt. */
    public reason: string,
    public span?: Span,
    options?: ErrorOptions,
  ) {
    super(`[${condition}] ${reason}`, options);
    this.sqlState = sqlStateOf(condition);
  }

  /** @internal Once it is located: the text that it is about, and the count of code points before that. */
  get place() {
    return this.#place;
  }

  /** Turns the span into a position, and adds its line of `sql`, with carets, to the message. */
  locate(statement: string): this {
    if (!this.span || this.position || this.span.start > statement.length) return this;
    const sql = withSecretsBlanked(statement);
    const { start, end } = this.span;
    const advice = MISWRITTEN.test(this.sqlState) ? adviceOnSyntax(sql, start) : undefined;
    if (advice && !this.reason.endsWith(advice)) {
      this.reason += advice;
      this.message += advice;
    }
    const linesBefore = sql.slice(0, start).split('\n');
    const head = linesBefore.at(-1)!;
    const tail = sql.slice(start, start + EXCERPT_RADIUS).split(/\r?\n/)[0];
    const shownHead = head.slice(-EXCERPT_RADIUS);
    const carets = '^'.repeat(Math.max(1, Math.min(end - start, tail.length)));
    this.#place = { start: [...sql.slice(0, start)].length, fragment: sql.slice(start, end) };
    this.position = { line: linesBefore.length, column: head.length + 1 };
    this.message += ` (line ${this.position.line}, column ${this.position.column})\n${shownHead}${tail}\n${shownHead.replace(/[^\t]/g, ' ')}${carets}`;
    return this;
  }
}

/** Anything that is not a SqlError already is a limit of the platform or a fault of ours. */
export function toSqlError(error: unknown): SqlError {
  if (error instanceof SqlError) return error;
  const message = error instanceof Error ? error.message : String(error);
  if (error instanceof RangeError && message.includes('call stack')) {
    return new SqlError('LIMIT_EXCEEDED.NESTING', 'The statement is nested too deeply. Split it into views or steps.');
  }
  if (VALUE_TOO_LARGE.test(message))
    return new SqlError('LIMIT_EXCEEDED.VALUE', `A value is larger than Node.js can hold (${message}).`);
  return new SqlError('INTERNAL_ERROR', message, undefined, { cause: error });
}

/** Gives errors without a place the place of the construct that `work` handles. */
export function atSpan<T>(span: Span | undefined, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof SqlError) error.span ??= span;
    throw error;
  }
}

export function serializeError(error: unknown): SerializedError {
  const { condition, reason, span } = toSqlError(error);
  return { condition, reason, span, stack: error instanceof Error ? error.stack : undefined };
}

export function deserializeError({ condition, reason, span, stack }: SerializedError): SqlError {
  return new SqlError(condition, reason, span, condition === 'INTERNAL_ERROR' ? { cause: stack } : undefined);
}

export const unsupported = (feature: string, span?: Span) =>
  new SqlError('UNSUPPORTED_FEATURE', `${feature} is not supported.`, span);
export const missingFromInstall = (what: string, cause: unknown) =>
  new SqlError(
    'INCOMPLETE_INSTALLATION',
    `Hearth cannot load ${what}. If your program is bundled, keep hearth-sql out of the bundle (esbuild: --external:hearth-sql) and install it beside it. Otherwise install hearth-sql again.`,
    undefined,
    { cause },
  );
export const cancelled = () => new SqlError('QUERY_CANCELLED', 'The query was cancelled.');

/** Whether the same work may succeed if it starts over. */
export const isTransient = (error: unknown) =>
  error instanceof SqlError &&
  (error.condition === 'FAILED_READ_FILE.FILE_CHANGED' || error.condition === 'CACHE_BLOCK_LOST');
