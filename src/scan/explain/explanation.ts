import { checkMethods } from '../../base/arguments.js'
import type { FileSchema } from '../../schema/file-schema.js'
import type { Mechanism } from '../pushdown.js'

/** An amount of data. A count is null where the files, or those that were not opened, do not give it. */
export interface Amount {
  /** The number of whole data files. */
  files: number | null
  /** The number of whole row groups. */
  rowGroups: number | null
  /** The number of data pages. */
  pages: number | null
  /** The number of bytes, as they are stored. */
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
  slices: 'position',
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

/**
 * What a scan would read and skip, as {@link Scan.explain} gives it. `toString()` lays it out for people, and
 * `JSON.stringify` gives all of it.
 */
export class Explanation {
  /** The columns that are returned or aggregated. */
  readonly schema: FileSchema
  /** The conditions on the files' rows, by whether metadata or decoded values decide them. */
  readonly filters: Placed
  /** The aggregates that `explain` was given, or that make the groups which the scan reads. */
  readonly aggregates: Placed
  /**
   * What becomes of the rows that pass the filter, in SQL's words. It is empty unless the scan computes columns, sorts,
   * or goes on from another's result.
   */
  readonly steps: readonly string[]
  /** How much each mechanism skips. `slices` stands for `limit`, `offset`, `tail`, `take` and `sample`. */
  readonly skipped: Readonly<Record<Mechanism, Amount>>
  /**
   * The most that a run reads. It reads less where the other columns are decoded only for rows that pass, or where rows
   * are chosen by position after a filter or an order, since that depends on the values.
   */
  readonly read: Amount
  /**
   * For an Iceberg table, how many manifests are read and skipped. The files of a skipped one count as skipped by
   * partition values.
   */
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

  /** Gives the plan as plain data, as `marquet explain --format json` prints it. */
  toJSON(): object {
    return { ...this, schema: this.schema.toString() }
  }

  /** Lays the plan out as `marquet explain` prints it. */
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
