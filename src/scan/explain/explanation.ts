import { checkMethods } from '../../base/arguments.js'
import type { FileSchema } from '../../schema/file-schema.js'
import type { Mechanism } from '../pushdown.js'

/** An amount of data. A count is null where the files, or those that were not opened, do not give it. */
export interface Amount {
  /** Whole data files. */
  files: number | null
  /** Whole row groups. */
  rowGroups: number | null
  /** Data pages. */
  pages: number | null
  /** As stored. */
  bytes: number | null
}

/** Conditions or aggregates, by where they are worked out. One may be in both lists. */
export interface Placed {
  /** Those that metadata decides for some of the rows. */
  readonly pushedDown: readonly string[]
  /** Those that are computed on decoded values. */
  readonly leftOver: readonly string[]
}

export const LABELS: Record<Mechanism, string> = {
  projection: 'projection',
  partitions: 'partition values',
  byteRange: 'byte range',
  statistics: 'statistics',
  bloomFilters: 'Bloom filters',
  pageIndex: 'page index',
  deletes: 'deleted positions',
  dictionaries: 'dictionaries',
  slices: 'limit, offset, tail',
  aggregates: 'footer aggregates',
}

/** In the order in which they apply. */
export const MECHANISMS = Object.keys(LABELS) as readonly Mechanism[]

function printPlaced(title: string, { pushedDown, leftOver }: Placed): string[] {
  if (pushedDown.length + leftOver.length === 0) return []
  const list = (items: readonly string[]): string => items.join('\n               ') || 'none'
  return [`${title}\n  pushed down  ${list(pushedDown)}\n  left over    ${list(leftOver)}`]
}

function printAmounts(rows: readonly [string, Amount][]): string {
  const cells = rows.map(([label, { files, rowGroups, pages, bytes }]) => [
    label,
    ...[files, rowGroups, pages, bytes].map(count => count?.toLocaleString('en-US') ?? '?'),
  ])
  const table = [['', 'files', 'row groups', 'pages', 'bytes'], ...cells]
  const widths = table[0].map((_, i) => Math.max(...table.map(row => row[i].length)))
  return table
    .map(row => row.map((cell, i) => (i === 0 ? cell.padEnd(widths[i]) : cell.padStart(widths[i]))).join('  '))
    .join('\n')
}

/** A scan's plan. `toString()` lays it out for people, and `JSON.stringify` gives it whole. */
export class Explanation {
  /** The columns that are returned or aggregated. */
  readonly schema: FileSchema
  /** The conditions on the files' rows. */
  readonly filters: Placed
  /** Those that `explain` was given, or that make the groups which the scan reads. */
  readonly aggregates: Placed
  /** For a scan that computes columns, sorts or reads groups: what becomes of the rows that pass, in SQL's words. */
  readonly steps: readonly string[]
  /** What each mechanism saves. */
  readonly skipped: Readonly<Record<Mechanism, Amount>>
  /** The most that a run reads. Late materialisation, and slices of rows that must be tested or sorted, can only lower it. */
  readonly read: Amount
  /** For an Iceberg table, its lists of data files. The files of one that is skipped count as skipped by partition values. */
  readonly manifests?: { readonly read: number; readonly skipped: number }

  static {
    checkMethods(Explanation)
  }

  /** @internal */
  constructor(parts: Omit<Explanation, 'toString' | 'toJSON'>) {
    this.schema = parts.schema
    this.filters = parts.filters
    this.aggregates = parts.aggregates
    this.steps = parts.steps
    this.skipped = parts.skipped
    this.read = parts.read
    this.manifests = parts.manifests
  }

  /** What `marquet explain --format json` prints. */
  toJSON(): object {
    return { ...this, schema: this.schema.toString() }
  }

  /** What `marquet explain` prints. */
  toString(): string {
    const used = MECHANISMS.filter(name => Object.values(this.skipped[name]).some(Boolean))
    const amounts = used.map((name): [string, Amount] => [`skipped by ${LABELS[name]}`, this.skipped[name]])
    return [
      this.schema.toString(),
      ...printPlaced('Filters', this.filters),
      ...printPlaced('Aggregates', this.aggregates),
      ...(this.steps.length > 0 ? [['Steps', ...this.steps].join('\n  ')] : []),
      ...(this.manifests ? [`Manifests: ${this.manifests.read} read, ${this.manifests.skipped} skipped`] : []),
      printAmounts([...amounts, ['read, at most', this.read]]),
    ].join('\n\n')
  }
}
