// Unresolved plans as EXPLAIN EXTENDED prints them.

import { drawTree } from '../core/tree.js';
import { textOf } from './column-names.js';
import { isFrameStep } from './frame-syntax.js';
import { bracketed, JOIN_NAMES } from './print.js';
import type { Query, Term } from './syntax.js';

const terms = (list: readonly Term[]) => bracketed(list.map((term) => textOf(term)));

function describe(query: Query): [label: string, children: readonly Query[]] {
  switch (query.kind) {
    case 'Frame':
      return isFrameStep(query.step) ? [query.step.kind, query.inputs] : describe(query.step);
    case 'OneRow':
      return ['OneRowRelation', []];
    case 'Table':
      return [`UnresolvedRelation ${bracketed(query.name)}`, []];
    case 'Values':
      return [`UnresolvedInlineTable ${terms(query.rows)}`, []];
    case 'TableFunction':
      return [`UnresolvedTableValuedFunction [${query.name}], ${terms(query.args)}`, []];
    case 'Aliased':
      return [`SubqueryAlias ${query.name}`, [query.from]];
    case 'Pivot':
      return [`Pivot ${terms(query.columns)}, ${terms(query.values)}, ${terms(query.aggregates)}`, [query.from]];
    case 'Unpivot':
      return [`Unpivot ${bracketed(query.sets.map(({ columns }) => terms(columns)))}`, [query.from]];
    case 'LateralView':
      return [`Generate ${textOf(query.call)}, ${query.name}`, [query.from]];
    case 'Extend':
    case 'Assign':
      return [`${query.kind} ${terms(query.items)}`, [query.from]];
    case 'Drop':
      return [`Drop ${bracketed(query.names)}`, [query.from]];
    case 'Filter':
      return [`Filter ${textOf(query.condition)}`, [query.from]];
    case 'Sort':
      return [
        `Sort ${bracketed(query.keys.map(({ term, ascending }) => `${textOf(term)} ${ascending ? 'ASC' : 'DESC'}`))}`,
        [query.from],
      ];
    case 'Limit':
      return [
        [query.limit && `Limit ${textOf(query.limit)}`, query.offset && `Offset ${textOf(query.offset)}`]
          .filter(Boolean)
          .join(', '),
        [query.from],
      ];
    case 'Join':
      return [
        `Join ${JOIN_NAMES[query.joinKind]}${query.on ? `, ${textOf(query.on)}` : ''}`,
        [query.left, query.right],
      ];
    case 'SetOperation':
      return [`${query.operator[0].toUpperCase()}${query.operator.slice(1)}${query.all ? ' All' : ''}`, query.operands];
    case 'With':
      return [
        `CTE ${bracketed(query.tables.map(({ name }) => name))}`,
        [...query.tables.map((table) => table.query), query.body],
      ];
    case 'Select': {
      const head = query.groupBy ? `Aggregate ${terms(query.groupBy)},` : 'Project';
      return [
        `${head}${query.distinct ? ' DISTINCT' : ''} ${terms(query.items)}${query.having ? `, HAVING ${textOf(query.having)}` : ''}${query.qualify ? `, QUALIFY ${textOf(query.qualify)}` : ''}`,
        [query.from],
      ];
    }
  }
}

export const printSyntax = (root: Query) =>
  drawTree(
    root,
    (query) => `'${describe(query)[0]}`,
    (query) => describe(query)[1],
  );
