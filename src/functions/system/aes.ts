// AES, in Spark's layout: the initialization vector, the cipher text, then GCM's tag.
import type { CipherGCM, DecipherGCM } from 'node:crypto';
import { SqlError } from '../../core/errors.js';
import { lazyRequire } from '../../core/lazy-require.js';
import { BINARY, STRING } from '../../core/types.js';
import { defineMacro, defineScalar, withDefaults } from '../definition.js';
import { orNull } from '../operators/try.js';

const crypto = lazyRequire<typeof import('node:crypto')>('node:crypto');

const MODES = new Map([
  ['ECB', { padding: 'PKCS', vectorBytes: 0 }],
  ['CBC', { padding: 'PKCS', vectorBytes: 16 }],
  ['GCM', { padding: 'NONE', vectorBytes: 12 }],
]);
const TAG_BYTES = 16;
const EMPTY = new Uint8Array(0);

function cipherOf(key: Uint8Array, modeName: string, padding: string, associated: Uint8Array) {
  if (![16, 24, 32].includes(key.length))
    throw new SqlError(
      'INVALID_PARAMETER_VALUE.AES_KEY_LENGTH',
      `An AES key has 16, 24 or 32 bytes, not ${key.length}.`,
    );
  const name = modeName.toUpperCase();
  const mode = MODES.get(name);
  if (!mode || !['DEFAULT', mode.padding].includes(padding.toUpperCase()))
    throw new SqlError('UNSUPPORTED_FEATURE.AES_MODE', `AES-${modeName} with the padding ${padding} is not supported.`);
  if (associated.length > 0 && name !== 'GCM')
    throw new SqlError('UNSUPPORTED_FEATURE.AES_MODE_AAD', 'Only GCM takes associated data.');
  return {
    algorithm: `aes-${key.length * 8}-${name.toLowerCase()}`,
    vectorBytes: mode.vectorBytes,
    hasTag: name === 'GCM',
  };
}

function encrypt(
  input: Uint8Array,
  key: Uint8Array,
  mode = 'GCM',
  padding = 'DEFAULT',
  given: Uint8Array = EMPTY,
  associated: Uint8Array = EMPTY,
) {
  const { algorithm, vectorBytes, hasTag } = cipherOf(key, mode, padding, associated);
  if (given.length > 0 && given.length !== vectorBytes) {
    const condition = vectorBytes === 0 ? 'UNSUPPORTED_FEATURE.AES_MODE_IV' : 'INVALID_PARAMETER_VALUE.AES_IV_LENGTH';
    throw new SqlError(
      condition,
      `The initialization vector of ${mode} has ${vectorBytes} bytes, not ${given.length}.`,
    );
  }
  const vector = given.length > 0 ? given : crypto().randomBytes(vectorBytes);
  const cipher = crypto().createCipheriv(algorithm, key, vector) as CipherGCM;
  if (hasTag) cipher.setAAD(associated);
  return Buffer.concat([vector, cipher.update(input), cipher.final(), hasTag ? cipher.getAuthTag() : EMPTY]);
}

function decrypt(
  input: Uint8Array,
  key: Uint8Array,
  mode = 'GCM',
  padding = 'DEFAULT',
  associated: Uint8Array = EMPTY,
) {
  const { algorithm, vectorBytes, hasTag } = cipherOf(key, mode, padding, associated);
  const end = Math.max(input.length - (hasTag ? TAG_BYTES : 0), vectorBytes);
  try {
    const options = hasTag ? { authTagLength: TAG_BYTES } : {};
    const cipher = crypto().createDecipheriv(
      algorithm,
      key,
      input.subarray(0, vectorBytes),
      options as never,
    ) as DecipherGCM;
    if (hasTag) cipher.setAAD(associated).setAuthTag(input.subarray(end));
    return Buffer.concat([cipher.update(input.subarray(vectorBytes, end)), cipher.final()]);
  } catch (cause) {
    const reason = 'The value cannot be decrypted: it is damaged, or the key or the mode is wrong.';
    throw new SqlError('INVALID_PARAMETER_VALUE.AES_CRYPTO_ERROR', reason, undefined, { cause });
  }
}

const KEY = "'sixteen byte key'";

const ENCRYPTING = {
  params: [BINARY, BINARY, STRING, STRING, BINARY, BINARY],
  optional: 4,
  returns: BINARY,
  scalar: encrypt,
};

/** Rows with equal values must not share a random vector, as they would if the result were reused. */
export const encryptions = [
  defineScalar({ name: '$aes_encrypt', ...ENCRYPTING }),
  defineScalar({ name: '$aes_encrypt_each', nondeterministic: 'seedless', ...ENCRYPTING }),
];

export const aesEncrypt = defineMacro({
  name: 'aes_encrypt',
  doc: 'Encrypts with a key of 16, 24 or 32 bytes. A mode (GCM, CBC or ECB), padding, initialization vector and associated data may follow.',
  display: withDefaults(2, 'GCM', 'DEFAULT', '', ''),
  arity: [2, 6],
  expand(args, { apply, describe }) {
    const [input, , mode] = args.map(describe);
    const isRepeatable = input.constant !== undefined || /^ecb$/i.test(String(mode?.constant));
    return apply(isRepeatable ? '$aes_encrypt' : '$aes_encrypt_each', args);
  },
  examples: { [`length(aes_encrypt('ash', ${KEY}))`]: '31' },
});

const DECRYPTING = {
  display: withDefaults(2, 'GCM', 'DEFAULT', ''),
  params: [BINARY, BINARY, STRING, STRING, BINARY],
  optional: 3,
  returns: BINARY,
};

export const aesDecrypt = defineScalar({
  name: 'aes_decrypt',
  doc: 'Reverses `aes_encrypt`. A mode, padding and associated data may follow the key.',
  ...DECRYPTING,
  scalar: decrypt,
  examples: { [`aes_decrypt(aes_encrypt('ash', ${KEY}), ${KEY})`]: 'ash' },
});

export const tryAesDecrypt = defineScalar({
  name: 'try_aes_decrypt',
  doc: 'Like `aes_decrypt`, but NULL where that fails.',
  ...DECRYPTING,
  scalar: orNull(decrypt),
  examples: { [`try_aes_decrypt('ash', ${KEY})`]: 'NULL' },
});
