// This is only compiled. A line below `@ts-expect-error` must be refused.
import { Kysely } from 'kysely';
import { HearthDialect } from '../../../src/api/kysely/dialect.js';
import { type FunctionOptions, Session, sql } from '../../../src/index.js';

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
/** `typeOf(x).is<T>(true)` compiles only if `x` has exactly that type. */
declare function typeOf<A>(value: A): { is<B>(isSame: Same<A, B>): void };

const session = await Session.open();

interface Filter {
  city: string;
  ids: number[];
  since?: Date;
}
interface Nested {
  place: { city: string };
}
declare const filter: Filter;
declare const nested: Nested;

await session.query('', { params: filter });
typeOf((await session.query<{ n: number }>('', { params: filter })).rows()).is<{ n: number }[]>(true);
await session.query<{ n: number }, Filter>('', { params: filter });
await session.query('', { params: [1, 'a', null, [2n]] });
await session.query('', { params: {} as Record<string, string | number> });
session.stream('', { params: filter });
session.sql('', { params: filter });
// @ts-expect-error An object is no parameter.
await session.query('', { params: nested });
// @ts-expect-error Nor is one in a list.
session.sql('', { params: [{}] });
// @ts-expect-error The parameters are an object or a list.
await session.query('', { params: 'Oslo' });
// @ts-expect-error A separator is never plain text.
sql.join([1, sql`a`], ' OR ');

const { register } = session.udf;
register('f', (...all) => typeOf(all).is<[string, number, number, string, string, boolean, Buffer]>(true), {
  parameters: ['STRING', 'int', 'BIGINT', 'DECIMAL(8, 2)', 'TIMESTAMP', 'BOOLEAN', 'BINARY'],
  returns: 'INT',
});
register('f', (...all) => typeOf(all).is<[bigint | null, number | null, Date | null]>(true), {
  parameters: ['BIGINT', 'DECIMAL(8, 2)', 'DATE'],
  returns: 'INT',
  bigint: true,
  decimals: 'number',
  dates: 'date',
  acceptsNulls: true,
});
register('f', (...all) => typeOf(all).is<[(number | null)[], Record<string, string | null>]>(true), {
  parameters: ['ARRAY<INT>', 'MAP<STRING, DATE>'],
  returns: 'INT',
});
register('f', (text) => text.length, { parameters: ['STRING'], returns: 'INT' });
register('f', (list: number[], point: { x: number }) => list[point.x], {
  parameters: ['ARRAY<INT>', 'STRUCT<x: INT>'],
  returns: 'INT',
});
declare const builtElsewhere: FunctionOptions;
register('f', (a: number, b: string) => a + b, builtElsewhere);
// @ts-expect-error A DECIMAL arrives as text.
register('f', (price: number) => price, { parameters: ['DECIMAL(8, 2)'], returns: 'DOUBLE' });
// @ts-expect-error A number has no length.
register('f', (n) => n.length, { parameters: ['INT'], returns: 'INT' });
// @ts-expect-error There is no such option.
register('f', (n) => n, { parameters: ['INT'], returns: 'INT', acceptNulls: true });

await session.table('t').toArrow({ decimals: 'number', signal: AbortSignal.timeout(1) });

const db = new Kysely<{ sales: { city: string } }>({ dialect: new HearthDialect({ session, bigint: true }) });
typeOf(await db.selectFrom('sales').select('city').execute()).is<{ city: string }[]>(true);
