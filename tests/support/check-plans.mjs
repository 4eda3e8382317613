// Runs before every test file, and fails any test in which a rule of the optimizer breaks a plan.
import { subscribe } from 'node:diagnostics_channel';
import { afterEach, expect } from 'vitest';
import { faultsOf } from './plan-faults.mjs';

const faults = [];

subscribe('hearth:optimizer', (change) => faults.push(...faultsOf(change)));
afterEach(() => expect(faults.splice(0), 'broken plans').toEqual([]));
