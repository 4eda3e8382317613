// A time without a date is read as today's, so what is computed from one is right only until midnight. Whoever keeps
// such values owns an Expiry, and passes it down with the time zone: see `TimeZone.notingIn`.

/** `expiresAt` counts milliseconds since 1970, and only ever moves earlier. */
export type Expiry = { expiresAt: number };

export const newExpiry = (): Expiry => ({ expiresAt: Number.POSITIVE_INFINITY });

export const hasExpiry = ({ expiresAt }: Expiry) => Number.isFinite(expiresAt);
