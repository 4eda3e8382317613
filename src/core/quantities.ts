// Counts, sizes and durations for people to read.

/** Groups the digits by hand, since Intl is slow to start. */
export const countText = (count: number) => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

export const plural = (count: number, noun: string, nouns = `${noun}s`) =>
  `${countText(count)} ${count === 1 ? noun : nouns}`;

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

export function bytesText(byteCount: number): string {
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, byteCount)) / 10));
  const amount = byteCount / 1024 ** power;
  return `${amount.toFixed(power > 0 && amount < 100 ? 1 : 0)} ${BYTE_UNITS[power]}`;
}

export function durationText(ms: number): string {
  if (ms <= -0.05) return `-${durationText(-ms)}`;
  if (ms < 0.05) return '0 ms';
  if (ms < 999.5) return `${ms.toFixed(ms < 9.95 ? 1 : 0)} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}
