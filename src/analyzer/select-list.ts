// The items of a select list: stars, generators, and aliases that later items use.

import { type Span, SqlError } from '../core/errors.js';
import { sameName } from '../core/names.js';
import { nodesOf } from '../core/tree.js';
import { columnNameOf, type Texts } from '../logical/column-names.js';
import {
  asNullable,
  type Column,
  columnsIn,
  contains,
  definitionsOf,
  type Expr,
  idsOf,
  type Named,
  named,
  substitute,
} from '../logical/expression.js';
import { filter, type Plan, withItems } from '../logical/plan.js';
import { isDeterministic } from '../logical/properties.js';
import type { QualifiedName, Term } from '../logical/syntax.js';
import { extractWindows } from '../logical/windows.js';
import type { Scope } from './context.js';
import { resolveCondition, resolveTerm } from './expressions.js';
import { starItemsIn } from './frames/references.js';
import { type Generator, isGeneratorCall, resolveGenerator } from './generators.js';
import { isBareFunction } from './names.js';
import { fieldOf, type Item } from './scope.js';

export type SelectItem = Item & Readonly<{ span?: Span; metadata?: string }>;

type Step = Generator | Named;

function withStep(input: Plan, step: Step): Plan {
  const [plan, [expr]] = extractWindows(input, ['source' in step ? step.source : step.expr]);
  return 'source' in step
    ? { kind: 'Generate', inputs: [plan], ...step, source: expr }
    : withItems(plan, [{ ...step, expr }]);
}

/** The steps whose columns the conditions read, directly or through other steps. */
function stepsReadBy(conditions: readonly Expr[], steps: readonly Step[]): Step[] {
  const readIds = idsOf(columnsIn(conditions));
  const read: Step[] = [];
  for (const step of steps.toReversed()) {
    if ('source' in step || !readIds.has(step.column.id)) continue;
    read.unshift(step);
    for (const { id } of columnsIn([step.expr])) readIds.add(id);
  }
  return read;
}

export class SelectList {
  readonly items: SelectItem[] = [];
  /** What must be computed before the items, in order: generators, and the aliases that other items use. */
  readonly #steps: Step[] = [];
  readonly #aliases: { name: string; position: number; shared?: Column }[] = [];
  readonly #texts: Texts = new Map();
  readonly #scope: Scope;

  constructor(
    terms: readonly Term[],
    scope: Scope,
    /** Under grouping sets any key may be NULL. */
    private readonly mayBecomeNull = false,
  ) {
    this.#scope = {
      ...scope,
      texts: this.#texts,
      fallback: (parts) => this.#lateralAlias(parts),
      isGenerated: (expr) =>
        this.#steps.some((step) => 'source' in step && step.columns.some((column) => column === expr)),
    };
    for (const term of terms) this.#add(term);
  }

  /** All that the list computes. */
  get expressions(): Expr[] {
    return [...this.items, ...this.#steps].map((part) => ('source' in part ? part.source : part.expr));
  }

  /** `expr` with the aliases that it uses spelled out, for clauses that run before the list. */
  inlined(expr: Expr): Expr {
    return this.#steps.reduceRight(
      (result, step) => ('source' in step ? result : substitute(result, definitionsOf([step]))),
      expr,
    );
  }

  /**
   * The items as HAVING sees them. A nondeterministic one is computed once, before HAVING, so that the value that is
   * tested is the value that is shown. The others are spelled out.
   */
  itemsForHaving(): SelectItem[] {
    return this.items.map((item, position) => {
      const expr = this.inlined(item.expr);
      return { ...item, expr: isDeterministic(expr) || contains(expr, 'Window') ? expr : this.#asColumn(position) };
    });
  }

  /**
   * Call `prepare` while the Aggregate is still open. Its result adds the steps to the finished plan, and puts the
   * filter of HAVING after those that it reads.
   */
  prepare(lift: (expr: Expr) => Expr): (input: Plan, having?: readonly Expr[]) => Plan {
    const steps = this.#steps.map((step) =>
      'source' in step ? { ...step, source: lift(step.source) } : { ...step, expr: lift(step.expr) },
    );
    return (input, having = []) => {
      const early = stepsReadBy(having, steps);
      const late = steps.filter((step) => !early.includes(step));
      return late.reduce(withStep, filter(early.reduce(withStep, input), having));
    };
  }

  /** QUALIFY sees what one more item would: the input's columns, and then the aliases. Its windows may use those too. */
  resolveQualify(term: Term): Expr {
    const condition = resolveCondition(term, this.#scope, 'QUALIFY');
    this.#checkAliasUse(condition, term.span, ['Aggregate']);
    return condition;
  }

  /** Makes the item at `position` a step, so that others can read its value. */
  #asColumn(position: number): Column {
    const item = this.items[position];
    const { column, expr } = named(item.expr, item.name);
    const step = { column: this.mayBecomeNull ? asNullable(column) : column, expr };
    this.#steps.push(step);
    this.items[position] = { ...item, expr: step.column };
    return step.column;
  }

  #add(term: Term): void {
    const { span } = term;
    const inner = term.kind === 'Alias' || term.kind === 'MultiAlias' ? term.term : term;
    if (term.kind === 'Star')
      for (const item of starItemsIn(term, this.#scope, this.#scope.context.outer)) this.items.push({ ...item, span });
    else if (isGeneratorCall(inner)) {
      const names = term.kind === 'Alias' ? [term.name] : term.kind === 'MultiAlias' ? term.names : undefined;
      const generator = resolveGenerator(inner, this.#scope, names);
      this.#steps.push(generator);
      for (const column of generator.columns) {
        this.#aliases.push({ name: column.name, position: this.items.length, shared: column });
        this.items.push({ name: column.name, expr: column, qualifier: [], span });
      }
    } else {
      const expr = resolveTerm(term, this.#scope);
      this.#checkAliasUse(expr, span);
      const source = term.kind === 'Name' ? this.#scope.columns.find(({ column }) => column === expr) : undefined;
      const name = isBareFunction(term, this.#texts) ? this.#texts.get(term)! : columnNameOf(term, this.#texts);
      if (term.kind === 'Alias' || (term.kind === 'Name' && term.parts.length > 1 && expr.kind === 'Call'))
        this.#aliases.push({ name, position: this.items.length });
      const metadata = term.kind === 'Alias' ? term.metadata : undefined;
      this.items.push({ name, expr, qualifier: source?.qualifier ?? [], span, metadata });
    }
  }

  #lateralAlias([name, ...fields]: QualifiedName): Expr | undefined {
    const found = this.#aliases.filter((alias) => sameName(alias.name, name));
    if (found.length > 1)
      throw new SqlError('AMBIGUOUS_LATERAL_COLUMN_ALIAS', `More than one earlier column is called \`${name}\`.`);
    if (found.length === 0) return undefined;
    const [alias] = found;
    const item = this.items[alias.position];
    if (item.expr.kind === 'Literal') return fields.reduce<Expr>(fieldOf, item.expr);
    alias.shared ??= this.#asColumn(alias.position);
    return fields.reduce<Expr>(fieldOf, alias.shared);
  }

  #checkAliasUse(expr: Expr, span: Span | undefined, refusing: Expr['kind'][] = ['Aggregate', 'Window']): void {
    const isAlias = (node: Expr) => this.#aliases.some(({ shared }) => shared === node);
    const user =
      this.#steps.length > 0 &&
      nodesOf(expr).find((node) => refusing.includes(node.kind) && nodesOf<Expr>(node).some(isAlias));
    if (user)
      throw new SqlError(
        `UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_${user.kind === 'Window' ? 'WINDOW' : 'AGGREGATE_FUNC'}`,
        'An aggregate or window function cannot use an alias from its own select list.',
        span,
      );
  }
}
