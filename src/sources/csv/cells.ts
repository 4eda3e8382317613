// Tests on the text of cells, for telling a file's layout.
import { ColumnProfile } from '../text/column-profile.js';

export const isFilled = (cell: string | undefined) => Boolean(cell?.trim());

/** Whether the cells are all numbers, all dates or all booleans. */
export function shareType(cells: readonly string[]): boolean {
  const profile = new ColumnProfile({ detect: 'true' });
  for (const cell of cells) profile.add(cell ?? '');
  return !profile.isEmpty && profile.readings !== 0;
}
