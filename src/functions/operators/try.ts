// Turning errors into NULL, for the try_ functions.
import { SqlError } from '../../core/errors.js';

export const orNull =
  <A extends unknown[], R>(compute: (...values: A) => R) =>
  (...values: A): R | null => {
    try {
      return compute(...values);
    } catch (error) {
      if (error instanceof SqlError) return null;
      throw error;
    }
  };
