// URLs, read as java.net.URI does: nothing is normalized, unlike in the WHATWG parser.
import { SqlError } from '../../core/errors.js';
import { STRING } from '../../core/types.js';
import { writing } from '../code.js';
import { defineScalar, TOTAL } from '../definition.js';
import { orNull } from '../operators/try.js';
import { ONLY_STRING } from '../parameters.js';
import { writeFormDecoded, writeFormEncoded } from './byte-codes.js';
import { emitUrlPart } from './url-bytes.js';

const URI = /^(?:([^:/?#]*):)?(?:\/\/([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#([^#]*))?$/;
const ILLEGAL = /[\s\p{Cc}"<>\\^`{|}]|%(?![\da-f]{2})/iu;
const SERVER = /^(?:([^@]*)@)?(\[[\da-f:.]+(?:%\w+)?\]|[a-z\d.-]+)(?::\d*)?$/i;

function isHost(host: string): boolean {
  if (host.startsWith('[')) return true;
  const labels = host.replace(/\.$/, '').split('.');
  if (labels.length === 4 && labels.every((label) => /^\d+$/.test(label) && Number(label) < 256)) return true;
  return (
    labels.every((label) => label !== '' && !/^-|-$/.test(label)) && (labels.length === 1 || /^\D/.test(labels.at(-1)!))
  );
}

function partsOf(url: string): Readonly<Record<string, string | undefined>> {
  const match = URI.exec(url);
  const [, PROTOCOL, authority, PATH = '', QUERY, REF] = match ?? [];
  const isOpaque = PROTOCOL !== undefined && authority === undefined && !PATH.startsWith('/');
  const isMalformed =
    !match ||
    ILLEGAL.test(url) ||
    !/^[a-z][a-z\d+.-]*$/i.test(PROTOCOL ?? 'none') ||
    (!isOpaque && /[[\]]/.test(PATH)) ||
    ((isOpaque || authority === '') && PATH === '' && QUERY === undefined);
  if (isMalformed) throw new SqlError('INVALID_URL', `'${url}' is no URL. \`try_parse_url\` gives NULL instead.`);
  if (isOpaque) return { PROTOCOL, REF };
  const server = SERVER.exec(authority ?? '');
  const [, USERINFO, HOST] = server && isHost(server[2]) ? server : [];
  return {
    PROTOCOL,
    AUTHORITY: authority || undefined,
    USERINFO,
    HOST,
    PATH,
    QUERY,
    REF,
    FILE: QUERY === undefined ? PATH : `${PATH}?${QUERY}`,
  };
}

function partOf(url: string, name: string, key?: string): string | null {
  if (key !== undefined && name !== 'QUERY') return null;
  const parts = partsOf(url);
  const part = Object.hasOwn(parts, name) ? parts[name] : undefined;
  if (key === undefined) return part ?? null;
  return (
    part
      ?.split('&')
      .find((pair) => pair.startsWith(`${key}=`))
      ?.slice(key.length + 1) ?? null
  );
}

const PARSING = { params: [ONLY_STRING, ONLY_STRING, ONLY_STRING], optional: 1, returns: STRING, emit: emitUrlPart };

export const parseUrl = defineScalar({
  name: 'parse_url',
  doc: 'The PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, FILE, QUERY or REF of a URL. A key picks one value of the query.',
  ...PARSING,
  scalar: partOf,
  examples: {
    "parse_url('https://example.com/a?n=2', 'HOST')": 'example.com',
    "parse_url('/a?n=2', 'QUERY', 'n')": '2',
  },
});

export const tryParseUrl = defineScalar({
  name: 'try_parse_url',
  doc: 'Like `parse_url`, but NULL for text that is no URL.',
  ...PARSING,
  scalar: orNull(partOf),
  examples: { "try_parse_url('not a url', 'HOST')": 'NULL' },
});

export const urlEncode = defineScalar({
  name: 'url_encode',
  doc: 'Encodes a string as HTML forms do.',
  params: [STRING],
  returns: STRING,
  ...TOTAL,
  scalar: (text: string) => new URLSearchParams([['', text]]).toString().slice(1),
  emit: writing(writeFormEncoded),
  examples: { "url_encode('a b/é')": 'a+b%2F%C3%A9' },
});

function decoded(text: string): string {
  if (/%(?![\da-f]{2})/i.test(text))
    throw new SqlError('CANNOT_DECODE_URL', `In '${text}', two hexadecimal digits must follow each %.`);
  return text
    .replaceAll('+', ' ')
    .replace(/(?:%..)+/g, (run) => Buffer.from(run.replaceAll('%', ''), 'hex').toString());
}

export const urlDecode = defineScalar({
  name: 'url_decode',
  doc: 'Reverses `url_encode`.',
  params: [STRING],
  returns: STRING,
  scalar: decoded,
  emit: writing(writeFormDecoded),
  examples: { "url_decode('a+b%2F')": 'a b/' },
});

export const tryUrlDecode = defineScalar({
  name: 'try_url_decode',
  doc: 'Like `url_decode`, but NULL for a malformed escape.',
  params: [STRING],
  returns: STRING,
  scalar: orNull(decoded),
  emit: writing(writeFormDecoded),
  examples: { "try_url_decode('5%')": 'NULL' },
});
