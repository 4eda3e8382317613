// Names the frames of a request. A client sends the whole plan with each action, and must get the same seeds and the
// same cache entry each time. Its plan id alone will not do: a view below may have been replaced since, and two
// processes that share a session count alike. So a frame's identity is a digest of all that it means.
import { hash, randomUUID } from 'node:crypto';
import type { NamedObject } from '../../engine/name-loader.js';
import { NameLoader } from '../../engine/name-loader.js';
import { digest } from '../../logical/canonical.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import { frameOf } from '../../logical/frame-syntax.js';
import { nodesIn } from '../../logical/syntax.js';
import { encode } from '../../remote/protocol.js';
import type { ClientSession } from '../client-session.js';
import type { Relation } from './messages.js';

/** The id of a frame that no column can refer to. */
const NO_ID = -1;

/** The relation without those below it, whose frames stand for them. */
function ownBytesOf(relation: Relation): Uint8Array {
  const kind = relation.kind!;
  const fields = (relation as unknown as Record<string, object>)[kind];
  return encode('Relation', { [kind]: { ...fields, input: null, left: null, right: null } });
}

export type FrameMaker = (
  step: FrameQuery['step'],
  inputs?: readonly FrameQuery[],
  source?: FrameQuery['source'],
) => FrameQuery;

/** Makes the frames of one relation, with their table names bound to what those mean now. */
export function frameMakerFor(relation: Relation, planId: string | undefined, session: ClientSession): FrameMaker {
  const content = planId === undefined ? randomUUID() : hash('sha256', ownBytesOf(relation));
  let count = 0;
  return (step, inputs = [], source = undefined) => {
    const nodes = nodesIn([step], ['Frame']);
    const tables = nodes.filter((node) => node.kind === 'Table');
    const { engine, state } = session.runner;
    const binding = tables.length > 0 ? new NameLoader(engine, state).bindingFor(tables) : undefined;
    const views = [...(binding?.temporary.values() ?? [])].map((object) => (object as NamedObject).id);
    const read = [...inputs, ...nodes.filter((node) => node.kind === 'Frame')].map(({ identity }) => identity);
    const owner = digest(JSON.stringify([session.secret, content, count++, read, binding?.database, views]));
    return { ...frameOf(step, inputs, source, { owner, id: Number(planId ?? NO_ID) }), binding };
  };
}
