// The build fills these in.
declare const PACKAGE_VERSION: string;
declare const SOURCE_DIGEST: string;

export const version = () => PACKAGE_VERSION;

/** Part of every block's key, so that no block computed by other code or other time zone data is reused. */
export const engineFingerprint = () => `${SOURCE_DIGEST} ${process.versions.tz} ${process.versions.unicode}`;
