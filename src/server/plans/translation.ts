// The relations of one request, as the frames that a DataFrame builds.

import { valueTerm } from '../../api/dataframe/column.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import type { JoinKind, SetQuery } from '../../logical/syntax.js';
import { parseName } from '../../parser/parse.js';
import type { ClientSession } from '../client-session.js';
import { Terms } from './expressions.js';
import type { FrameMaker } from './frame-maker.js';
import { frameMakerFor } from './frame-maker.js';
import type { Join, Relation, Relations } from './messages.js';
import { invalidRequest, required } from './messages.js';
import { refusalOf } from './refusals.js';
import { localFrame, readFrame, uploadedFrame } from './sources.js';
import { sqlIn, sqlRequestOf } from './sql.js';
import { isStepKind, stepOver } from './steps.js';

/** `frame` gives the one row of its metrics. */
export type Observation = Readonly<{ frame: FrameQuery; planId: string | undefined }>;

const JOIN_KINDS: Readonly<Record<string, JoinKind>> = {
  INNER: 'inner',
  CROSS: 'inner',
  FULL: 'full',
  LEFT: 'left',
  RIGHT: 'right',
  ANTI: 'anti',
  SEMI: 'semi',
};
const SET_OPERATORS: Readonly<Record<string, SetQuery['operator']>> = {
  UNION: 'union',
  INTERSECT: 'intersect',
  EXCEPT: 'except',
};

export class Translation {
  /** By name. */
  readonly observations = new Map<string, Observation>();
  readonly #references = new Map<string, FrameQuery>();
  readonly terms = new Terms(this.#references);

  constructor(
    readonly session: ClientSession,
    readonly signal: AbortSignal,
  ) {}

  /** `planId` is that by which columns refer to the frame. */
  async frameOf(given: Relation, planId = given?.common?.planId): Promise<FrameQuery> {
    const relation = required(given, 'a DataFrame');
    if (relation.kind === undefined) throw refusalOf(undefined);
    if (relation.kind === 'withRelations' && !sqlIn(relation)) {
      for (const reference of relation.withRelations.references)
        this.#references.set(required(reference.common?.planId, 'a plan id'), await this.frameOf(reference));
      return this.frameOf(relation.withRelations.root, planId);
    }
    const make = frameMakerFor(relation, planId, this.session);
    if (isStepKind(relation.kind)) {
      const message = (relation as unknown as Relations)[relation.kind];
      const from = await this.frameOf(message.input);
      return make(stepOver(relation.kind, message, from, this.terms), [from]);
    }
    switch (relation.kind) {
      case 'read':
        return readFrame(relation.read, make);
      case 'sql':
      case 'withRelations': {
        const { statement, ...source } = await sqlRequestOf(relation, this);
        if (statement.kind !== 'Query') throw invalidRequest('Only a query can be a part of a DataFrame.');
        return make(statement.query, [], source);
      }
      case 'range': {
        const { start = '0', end, step, partitionCount } = relation.range;
        const numbers = [start, end, step, ...(partitionCount === undefined ? [] : [partitionCount])];
        return make({ kind: 'TableFunction', name: 'range', args: numbers.map((number) => valueTerm(BigInt(number))) });
      }
      case 'tableFunction': {
        const { name, args } = relation.tableFunction;
        return make({ kind: 'TableFunction', name: name.toLowerCase(), ...this.terms.arguments(args) });
      }
      case 'localRows':
        return localFrame(relation.localRows, make, this);
      case 'uploadedRows':
        return uploadedFrame(relation.uploadedRows, make, this.session.uploads);
      case 'checkpoint':
        return make({ kind: 'Checkpoint', relation: this.session.checkpointNamed(relation.checkpoint.text) });
      case 'join':
        return this.#join(relation.join, false, make);
      case 'lateralJoin':
        return this.#join(relation.lateralJoin, true, make);
      case 'setOperation':
        return this.#setOperation(relation.setOperation, make);
      case 'observe': {
        const from = await this.frameOf(relation.observe.input);
        const items = this.terms.all(relation.observe.metrics);
        const frame = make({ kind: 'Select', from, items, groupBy: [] }, [from]);
        this.observations.set(relation.observe.name, { frame, planId });
        return make({ kind: 'Hint', name: 'observe' }, [from]);
      }
      case 'catalog':
        // `createTable` gives its own request as the DataFrame of the new table.
        if (relation.catalog.kind !== 'createTable') throw refusalOf(relation.catalog.kind);
        return make({ kind: 'Table', name: parseName(relation.catalog.createTable.name) });
      default:
        throw refusalOf(relation.kind);
    }
  }

  /** The right side of a lateral join is a subquery, and no input of the step. */
  async #join(join: Join, lateral: boolean, make: FrameMaker): Promise<FrameQuery> {
    const left = await this.frameOf(join.left);
    const right = await this.frameOf(join.right);
    const joinKind = required(JOIN_KINDS[join.kind], 'the type of a join');
    const on = join.on ? this.terms.of(join.on) : undefined;
    const using = join.using.length > 0 ? join.using : undefined;
    return make({ kind: 'Join', left, right, joinKind, on, using, lateral }, lateral ? [left] : [left, right]);
  }

  async #setOperation(message: Relations['setOperation'], make: FrameMaker): Promise<FrameQuery> {
    const operands = [await this.frameOf(message.left), await this.frameOf(message.right)];
    const operator = required(SET_OPERATORS[message.operator], 'a set operator');
    if (!message.byName) return make({ kind: 'SetOperation', operator, all: message.all, operands }, operands);
    if (operator !== 'union' || !message.all) throw invalidRequest('Only UNION ALL can match columns by name.');
    return make({ kind: 'UnionByName', allowsMissing: message.allowsMissing }, operands);
  }
}
