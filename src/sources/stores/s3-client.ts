// The clients for S3 and for servers that speak its protocol, one for each set of options.
import type * as S3 from '@aws-sdk/client-s3';
import { SqlError } from '../../core/errors.js';
import { lazyRequire } from '../../core/lazy-require.js';
import { LruMap } from '../../core/lru.js';
import type { Options } from '../../logical/syntax.js';
import { flagOption } from '../options.js';

export const MAX_ATTEMPTS = 4;
const MAX_CLIENTS = 16;
const CONNECTION_TIMEOUT_MS = 10_000;
const IDLE_TIMEOUT_MS = 60_000;
const DEFAULT_REGION = 'us-east-1';

export const sdk = lazyRequire<typeof S3>('@aws-sdk/client-s3');
const sdkConfig = lazyRequire<typeof import('@smithy/core/config')>('@smithy/core/config');

const clients = new LruMap<string, S3.S3Client>(MAX_CLIENTS);

function credentialsOf(access: Options): S3.S3ClientConfig {
  if (access['fs.s3a.aws.credentials.provider']?.includes('Anonymous'))
    return { credentials: { accessKeyId: '', secretAccessKey: '' }, signer: { sign: async (request) => request } };
  const accessKeyId = access['fs.s3a.access.key'];
  const secretAccessKey = access['fs.s3a.secret.key'];
  if (!accessKeyId !== !secretAccessKey)
    throw new SqlError('INVALID_OPTIONS', 'Give both `fs.s3a.access.key` and `fs.s3a.secret.key`, or neither.');
  return accessKeyId
    ? { credentials: { accessKeyId, secretAccessKey, sessionToken: access['fs.s3a.session.token'] } }
    : {};
}

/** The region in AWS_REGION or in the profile. Left to itself, the SDK would go on to ask EC2's metadata service. */
function configuredRegion() {
  const { loadConfig, NODE_REGION_CONFIG_OPTIONS, NODE_REGION_CONFIG_FILE_OPTIONS } = sdkConfig();
  return loadConfig({ ...NODE_REGION_CONFIG_OPTIONS, default: DEFAULT_REGION }, NODE_REGION_CONFIG_FILE_OPTIONS);
}

function createClient(access: Options): S3.S3Client {
  const endpoint = access['fs.s3a.endpoint']?.replace(/^(?!https?:\/\/)/, 'https://');
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  return new (sdk().S3Client)({
    ...credentialsOf(access),
    endpoint,
    region: access['fs.s3a.endpoint.region'] ?? configuredRegion(),
    followRegionRedirects: true,
    forcePathStyle: flagOption(access, 'fs.s3a.path.style.access') ?? endpoint !== undefined,
    maxAttempts: MAX_ATTEMPTS,
    requestHandler: { connectionTimeout: CONNECTION_TIMEOUT_MS, socketTimeout: IDLE_TIMEOUT_MS },
    // Other servers than Amazon's refuse or corrupt uploads that end with a checksum.
    requestChecksumCalculation: 'WHEN_REQUIRED',
    responseChecksumValidation: 'WHEN_REQUIRED',
  });
}

export function clientFor(access: Options = {}): S3.S3Client {
  const key = JSON.stringify(access);
  return clients.get(key) ?? clients.set(key, createClient(access));
}
