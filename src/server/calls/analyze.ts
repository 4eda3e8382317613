// AnalyzePlan: what can be told of a plan without running it, and `persist`.
import { pathToFileURL } from 'node:url';
import { schemaText } from '../../api/dataframe/show.js';
import { entryOf } from '../../commands/catalog-listings.js';
import { StorageLevel } from '../../core/storage-level.js';
import type { StatementContext } from '../../engine/statement-context.js';
import { planKey } from '../../logical/canonical.js';
import type { FrameQuery } from '../../logical/frame-syntax.js';
import { isSameFrame } from '../../logical/frame-syntax.js';
import type { Plan } from '../../logical/plan.js';
import { outputOf, viewIn } from '../../logical/plan.js';
import type { ExplainMode } from '../../logical/statement.js';
import { allPlansOf } from '../../logical/walk.js';
import { normalize } from '../../optimizer/optimize.js';
import { parseSchema } from '../../parser/parse.js';
import type { Level, Message } from '../../remote/protocol.js';
import { ddlOf } from '../../remote/rows.js';
import { levelOfWire, wireSchemaOf, wireTypeOf } from '../../remote/types.js';
import { isRemote } from '../../sources/paths.js';
import type { Caller } from '../caller.js';
import type { OneOf, Relation, Text, WirePlan } from '../plans/messages.js';
import { refusalOf } from '../plans/refusals.js';
import { Translation } from '../plans/translation.js';
import { fieldsIn, typeOfText } from '../plans/types.js';
import type { Addressed } from '../sessions.js';

/** The release of Spark whose dialect and protocol Hearth has. */
const SPARK_VERSION = '4.1.2';

type OfPlan = Readonly<{ plan: WirePlan }>;
type OfRelation = Readonly<{ relation: Relation; level: Level | null }>;
type Question = OneOf<
  Record<'schema' | 'isLocal' | 'isStreaming' | 'inputFiles' | 'semanticHash', OfPlan> &
    Record<'persist' | 'unpersist' | 'storageLevel', OfRelation> &
    Record<'parseDdl' | 'jsonToDdl', Text> & {
      explain: OfPlan & { mode: string };
      tree: OfPlan & { depth: number };
      sameSemantics: { first: WirePlan; second: WirePlan };
      version: unknown;
    }
>;

const EXPLAIN_MODES: Readonly<Record<string, ExplainMode>> = {
  EXTENDED: 'extended',
  COST: 'extended',
  FORMATTED: 'formatted',
  ANALYZE: 'analyze',
};

function filesOf(root: Plan): string[] {
  const paths = allPlansOf(root).flatMap((plan) =>
    plan.kind === 'Scan' ? plan.table.splits.map(({ file }) => file.path) : [],
  );
  // Rows that a table keeps in the catalog are in no file.
  return [...new Set(paths)]
    .filter((path) => path !== '')
    .map((path) => (isRemote(path) ? path : pathToFileURL(path).href));
}

/** The level of the frame's own entry, or else that of a name that it only reads, or of an equal plan. */
async function storageLevelOf(frame: FrameQuery, context: StatementContext): Promise<StorageLevel> {
  const own = context.engine.frames.levelOf(frame);
  if (own !== StorageLevel.NONE) return own;
  return entryOf(viewIn(await context.analyze(frame, frame)), context)?.spec.level ?? StorageLevel.NONE;
}

async function answerTo(question: Question, translation: Translation): Promise<Message> {
  const { session, signal } = translation;
  const { backend, runner, persisted } = session;
  const inStatement = async <T>(work: (context: StatementContext) => Promise<T>) =>
    (await runner.run({ signal }, work)).value;
  const frameIn = (plan: WirePlan) => translation.frameOf(plan?.root);
  const analyzed = (frame: FrameQuery) => inStatement((context) => context.analyze(frame));
  const planIn = async (plan: WirePlan) => analyzed(await frameIn(plan));
  const keyIn = async (plan: WirePlan) => planKey(normalize(await planIn(plan)));

  switch (question.kind) {
    case 'schema':
      return { type: wireSchemaOf(outputOf(await planIn(question.schema.plan))) };
    case 'tree': {
      const { plan, depth } = question.tree;
      return { text: `${schemaText(outputOf(await planIn(plan)), depth > 0 ? depth : undefined)}\n` };
    }
    case 'explain': {
      const statement = { kind: 'Query', query: await frameIn(question.explain.plan) } as const;
      const mode = EXPLAIN_MODES[question.explain.mode] ?? 'simple';
      return { text: (await backend.run({ kind: 'Explain', mode, statement }, { signal })).arrays()[0][0] };
    }
    case 'isLocal':
      return { isSet: (await planIn(question.isLocal.plan)).kind === 'Values' };
    case 'isStreaming':
      await planIn(question.isStreaming.plan);
      return { isSet: false };
    case 'inputFiles':
      return { texts: filesOf(await planIn(question.inputFiles.plan)) };
    case 'sameSemantics':
      return { isSet: (await keyIn(question.sameSemantics.first)) === (await keyIn(question.sameSemantics.second)) };
    case 'semanticHash':
      return { value: Buffer.from(await keyIn(question.semanticHash.plan), 'base64url').readInt32LE() };
    case 'version':
      return { text: SPARK_VERSION };
    case 'parseDdl':
      return { type: wireTypeOf(parseSchema(question.parseDdl.text)) };
    case 'jsonToDdl':
      return { text: ddlOf(fieldsIn(typeOfText(question.jsonToDdl.text))) };
    case 'persist': {
      const { relation, level } = question.persist;
      const frame = await translation.frameOf(relation);
      await analyzed(frame);
      backend.persist(frame, level ? levelOfWire(level) : undefined);
      persisted.set(frame.id, frame);
      // The next statement of any session makes the entry. This one does, so that the entry is there when the call ends.
      await inStatement(async () => {});
      return {};
    }
    case 'unpersist': {
      const frame = await translation.frameOf(question.unpersist.relation);
      // A view that it reads may have been replaced, which makes it another frame.
      const earlier = persisted.get(frame.id);
      persisted.delete(frame.id);
      if (earlier && !isSameFrame(earlier, frame)) runner.engine.frames.forget(earlier);
      await backend.unpersist(frame);
      return {};
    }
    case 'storageLevel': {
      const frame = await translation.frameOf(question.storageLevel.relation);
      return { level: await inStatement((context) => storageLevelOf(frame, context)) };
    }
    default:
      throw refusalOf(undefined);
  }
}

/** The answer is in the field that has the question's name. */
export async function analyzePlan(request: Addressed & Question, caller: Caller): Promise<Message> {
  return { [request.kind ?? '']: await answerTo(request, new Translation(caller.open(request), caller.signal)) };
}
