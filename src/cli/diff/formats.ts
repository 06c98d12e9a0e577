// What `diff` prints: text in the manner of `diff -u`, or a line of JSON for each difference.

import { formatPath } from '../../schema/path.js'
import { stringify } from '../../vector/stringify.js'
import { counted, formatCount } from '../report/cells.js'
import { escapeControls } from '../terminal-text.js'
import { brief, changesIn, visible } from './changes.js'
import { differIn, type Row } from './rows.js'
import type { ColumnDifference, Pair } from './schemas.js'

export interface Summary {
  readonly rows: Pair<number>
  readonly differingColumns: number
  readonly changed: number
  /** The rows that only one side has. */
  readonly only: Pair<number>
  /** The name of each column that was compared, and the changed rows in which it differs. */
  readonly byColumn: readonly (readonly [string, number])[]
  /** How many differing rows were printed. */
  readonly shown: number
}

/** Each part gives lines. */
export interface DiffFormat {
  /** It comes before the first difference. */
  heading(): string[]
  columns(differences: readonly ColumnDifference[]): string[]
  row(a: Row | undefined, b: Row | undefined): string[]
  summary(summary: Summary): string[]
}

const SIGNS = ['-', '+']
/** The most changes that are shown of one row, and the most columns that the summary lists. */
const MOST_LISTED = 20
const ROW_LENGTH = 400

const wholeRow = ({ rows, index }: Row): unknown => rows.batch.rowsIn(index, index + 1)[0]

const keyOf = ({ rows, index }: Row): [string, unknown][] =>
  rows.keys.map(key => [formatPath(key.view.path), key.valueAt(index)])

/** `isOrdered` is whether rows are compared by position. */
export function textFormat(sources: Pair<string>, isOrdered: boolean): DiffFormat {
  const names = sources.map(visible)
  const signed = (texts: readonly (string | undefined)[]): string[] =>
    texts.flatMap((text, side) => (text === undefined ? [] : `${SIGNS[side]} ${text}`))
  function placeOf(row: Row): string {
    if (isOrdered) return `row ${row.rows.start + row.index}`
    const parts = keyOf(row).map(([name, value]) => `${visible(name)} = ${brief(value, ROW_LENGTH)}`)
    return parts.join(', ') || 'a row'
  }
  return {
    heading: () => [`--- ${names[0]}`, `+++ ${names[1]}`],
    columns: differences => [
      '@ columns',
      ...differences.flatMap(({ columns, isCompared }) => {
        const note = columns[0] && columns[1] && !isCompared ? '  (values not compared)' : ''
        return signed(columns.map(column => column && visible(`${column.name}: ${column.type}${note}`)))
      }),
    ],
    row(a, b) {
      if (!a || !b) {
        const row = (a ?? b) as Row
        const { side } = row.rows
        return [`@ ${placeOf(row)}, only in ${names[side]}`, `${SIGNS[side]} ${brief(wholeRow(row), ROW_LENGTH)}`]
      }
      const changes = [...changesIn(a.rows.columns, a.index, b.rows.columns, b.index)]
      return [
        `@ ${placeOf(a)}`,
        ...changes
          .slice(0, MOST_LISTED)
          .flatMap(({ path, texts }) => signed(texts.map(text => text && `${path}: ${text}`))),
        ...(changes.length > MOST_LISTED ? [`  and ${counted(changes.length - MOST_LISTED, 'more value')}`] : []),
      ]
    },
    summary({ rows, differingColumns, changed, only, byColumn, shown }) {
      const total = changed + only[0] + only[1]
      if (total + differingColumns === 0)
        return [`No differences in ${counted(rows[0], 'row')} of ${counted(byColumn.length, 'column')}.`]
      const columns = byColumn.filter(([, count]) => count > 0).sort((a, b) => b[1] - a[1])
      const listed = columns.slice(0, MOST_LISTED).map(([name, count]) => `${visible(name)} in ${formatCount(count)}`)
      const isReordered = isOrdered && changed > 1 && changed > rows[0] / 2 && columns.length > byColumn.length / 2
      return [
        '',
        differingColumns > 0 && `${counted(differingColumns, 'column differs', 'columns differ')}.`,
        `${counted(total, 'row differs', 'rows differ')}; ${counted(rows[0] - only[0] - changed, 'is', 'are')} the same.`,
        changed > 0 &&
          `  ${formatCount(changed)} changed: ${listed.join(', ')}${columns.length > MOST_LISTED ? ', …' : ''}`,
        ...only.map((count, side) => count > 0 && `  ${formatCount(count)} only in ${names[side]}`),
        shown < total && 'To see more of them, use --limit.',
        isReordered && 'If the rows are in another order, use --key or --any-order.',
      ].filter(line => line !== false)
    },
  }
}

export function jsonFormat(isOrdered: boolean): DiffFormat {
  const line = (value: object): string => escapeControls(stringify(value))
  return {
    heading: () => [],
    columns: differences =>
      differences.map(({ columns: [a, b], isCompared }) =>
        line({ kind: 'column', a: a ?? null, b: b ?? null, compared: isCompared }),
      ),
    row(a, b) {
      const first = (a ?? b) as Row
      const place = isOrdered ? { row: first.rows.start + first.index } : { key: Object.fromEntries(keyOf(first)) }
      if (!a || !b) return [line({ kind: a ? 'removed' : 'added', ...place, [a ? 'a' : 'b']: wholeRow(first) })]
      const differs = (_: unknown, k: number): boolean => differIn(a, b, k)
      const changedIn = ({ rows, index }: Row): object =>
        Object.fromEntries(rows.columns.filter(differs).map(column => [column.view.field.name, column.valueAt(index)]))
      return [line({ kind: 'changed', ...place, a: changedIn(a), b: changedIn(b) })]
    },
    summary: ({ rows, differingColumns, changed, only, byColumn }) => [
      line({
        kind: 'summary',
        columns: differingColumns,
        same: rows[0] - only[0] - changed,
        changed,
        removed: only[0],
        added: only[1],
        changedByColumn: Object.fromEntries(byColumn.filter(([, count]) => count > 0)),
      }),
    ],
  }
}
