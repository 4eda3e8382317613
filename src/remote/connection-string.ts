// `sc://host:port/;name=value;...`, as Spark defines it. It may hold a token, so no message quotes it.
import { isIPv4 } from 'node:net';
import { SqlError } from '../core/errors.js';
import { isSecretName } from '../core/secrets.js';

export type Endpoint = Readonly<{
  /** `host:port`. */
  address: string;
  isLoopback: boolean;
  usesTls: boolean;
  /** Sent with each call. */
  headers: ReadonlyMap<string, string>;
  /** The token and other values that messages must never show. */
  secrets: readonly string[];
  userId?: string;
  userAgent?: string;
  sessionId?: string;
  maxMessageBytes?: number;
}>;

export const DEFAULT_PORT = 15002;
const SHAPE = /^sc:\/\/([\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?(?:\/(?:;(.*))?)?$/is;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const OWN_PARAMETERS = new Set(['token', 'use_ssl', 'user_id', 'user_agent', 'session_id', 'grpc_max_message_size']);

export const isUuid = (text: string) => UUID.test(text);

const invalid = (reason: string) =>
  new SqlError('INVALID_CONNECT_URL', `The connection string is not valid: ${reason}.`);

function parameterOf(pair: string): [name: string, value: string] {
  const [, name, value] = /^([\w.-]+)=(.+)$/s.exec(pair) ?? [];
  if (!name) throw invalid('each parameter is written name=value');
  try {
    return [name.toLowerCase(), decodeURIComponent(value)];
  } catch {
    throw invalid('a % in a value must be written %25');
  }
}

/** `defaultToken` serves if the string has none. */
export function parseConnectionString(text: string, defaultToken?: string): Endpoint {
  const [, host, port = DEFAULT_PORT, list = ''] = SHAPE.exec(String(text).trim()) ?? [];
  if (!host) throw invalid('write it as sc://host:port, or with parameters as sc://host:port/;name=value;name=value');
  if (Number(port) < 1 || Number(port) > 65535) throw invalid('the port must be from 1 to 65535');
  const given = new Map(list.split(';').filter(Boolean).map(parameterOf));
  const checked = (name: string, pattern: RegExp, expected: string) => {
    if (given.has(name) && !pattern.test(given.get(name)!)) throw invalid(`${name} must be ${expected}`);
    return given.get(name);
  };

  const token = given.get('token') ?? defaultToken;
  const headers = new Map([...given].filter(([name]) => !OWN_PARAMETERS.has(name)));
  const secrets = [...headers].flatMap(([name, value]) => (isSecretName(name) || name.includes('auth') ? [value] : []));
  if (token) {
    headers.set('authorization', `Bearer ${token}`);
    secrets.push(token);
  }
  if ([...headers].some(([name, value]) => name.endsWith('-bin') || !/^[ -~]+$/.test(value)))
    throw invalid('a token or header must be printable ASCII');

  const address = `${host}:${port}`;
  const isLoopback = /^(localhost|\[::1\])$/i.test(host) || (isIPv4(host) && host.startsWith('127.'));
  const needsTls = secrets.length > 0 && !isLoopback;
  const ssl = checked('use_ssl', /^(true|false)$/i, 'true or false')?.toLowerCase();
  if (needsTls && ssl === 'false')
    throw new SqlError(
      'INVALID_CONNECT_URL',
      `A token is never sent unencrypted to another machine, such as ${address}. Leave out use_ssl=false.`,
    );
  return {
    address,
    isLoopback,
    usesTls: needsTls || ssl === 'true',
    headers,
    secrets,
    userId: given.get('user_id'),
    userAgent: given.get('user_agent'),
    sessionId: checked('session_id', UUID, 'a UUID'),
    maxMessageBytes: Number(checked('grpc_max_message_size', /^[1-9]\d{0,8}$/, 'a number of bytes')) || undefined,
  };
}
