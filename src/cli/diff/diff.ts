// Runs `diff`: opens both sides, compares their columns and then their rows, and prints what differs.

import { InvalidArgumentError } from '../../base/errors.js'
import type { Scan } from '../../index.js'
import { lookUpPerRow, namesOf } from '../../schema/lookup.js'
import { pathIn } from '../../table-formats/recognise.js'
import type { Flags } from '../flags.js'
import { faultOfName, parseColumns } from '../lists.js'
import { exitStatus, print } from '../output.js'
import { scanOf } from '../query.js'
import { Reporter, rowCount } from '../reporter.js'
import { openSources } from '../sources.js'
import { compare } from './compare.js'
import { jsonFormat, textFormat } from './formats.js'
import { keyNamed, RowComparison } from './rows.js'
import { matchSchemas, type Pair } from './schemas.js'

export interface DiffFlags extends Omit<Flags, 'format'> {
  readonly format?: 'text' | 'jsonl'
  readonly key?: string
  readonly anyOrder?: boolean
  readonly ignoreTypes?: boolean
  readonly quiet?: boolean
  readonly snapshotA?: string
  readonly snapshotB?: string
}

const DIFFERENT = 1
const SHOWN_IN_TEXT = 10

/** Without a URL's login and query string, which may be secrets. */
const nameOf = (operand: string, snapshot: string | undefined): string =>
  pathIn(operand).replace(/:\/\/[^/]*@/, '://') + (snapshot === undefined ? '' : ` at snapshot ${snapshot}`)

interface Source {
  readonly scan: Scan
  /** The exact names of each key. */
  readonly keys: readonly string[][]
}

async function openSide(operand: string, name: string, flags: Flags, keys: readonly string[]): Promise<Source> {
  const source = await openSources([operand], flags)
  try {
    // The keys are read even if `--columns` leaves them out.
    const stored = keys.filter(key => !faultOfName(source.scan(), key))
    const scan = await scanOf(source, { ...flags, columns: flags.columns && [...stored, flags.columns].join(',') }, {})
    // Counting no rows binds the filter, so that a fault in it is found before anything is printed.
    await scan.limit(0).toArray()
    const { fields, table } = scan.output
    return { scan, keys: keys.map(key => namesOf(lookUpPerRow(fields, key, table.caseSensitive, 'a key'))) }
  } catch (error) {
    if (!(error instanceof InvalidArgumentError) || error.place.file !== undefined) throw error
    throw new InvalidArgumentError(error.message.replace(/$/m, () => ` (in ${name})`))
  }
}

export async function diff(operands: Pair<string>, given: DiffFlags): Promise<void> {
  const { format: formatName = 'text', limit, key, anyOrder, quiet, snapshotA, snapshotB, ...flags } = given
  if (operands.every(operand => operand === '-'))
    throw new InvalidArgumentError('standard input can be only one of the two sources')
  const keys = key === undefined ? [] : parseColumns(key, '--key')
  const names = [nameOf(operands[0], snapshotA), nameOf(operands[1], snapshotB)] as const
  const open = (side: number, snapshot = flags.snapshot): Promise<Source> =>
    openSide(operands[side], names[side], { ...flags, snapshot, replaceInvalidText: true }, keys)
  const [a, b] = [await open(0, snapshotA), await open(1, snapshotB)]
  const { row, differences } = matchSchemas([a.scan.output.fields, b.scan.output.fields], flags)
  const keyMatches = a.keys.map(path => keyNamed(row, path))

  const isOrdered = key === undefined && !anyOrder
  const format = formatName === 'text' ? textFormat(names, isOrdered) : jsonFormat(isOrdered)
  const most = quiet ? 0 : (limit ?? (formatName === 'text' ? SHOWN_IN_TEXT : Number.POSITIVE_INFINITY))
  const reporter = new Reporter(Boolean(quiet), false)
  let unprinted = ''
  function add(lines: readonly string[]): void {
    for (const line of lines) unprinted += `${line}\n`
  }
  async function flush(): Promise<void> {
    if (unprinted === '' || quiet) return
    reporter.erase()
    const text = unprinted
    unprinted = ''
    await print(text)
  }
  function noteDifference(): void {
    if (exitStatus.success !== DIFFERENT) add(format.heading())
    exitStatus.success = DIFFERENT
  }

  if (differences.length > 0) {
    noteDifference()
    if (quiet) return
    add(format.columns(differences))
    await flush()
  }

  const only: [number, number] = [0, 0]
  const changedIn = row.children.map(() => 0)
  let [changed, shown] = [0, 0]
  const comparison = new RowComparison([a.scan, b.scan], row, (left, right) => {
    noteDifference()
    if (left && right) {
      changed++
      for (let k = 0; k < changedIn.length; k++)
        if (compare(left.rows.columns[k], left.index, right.rows.columns[k], right.index) !== 0) changedIn[k]++
    } else only[left ? 0 : 1]++
    if (shown >= most) return
    shown++
    add(format.row(left, right))
  })
  try {
    for await (const _ of isOrdered ? comparison.byPosition() : comparison.byKey(keyMatches)) {
      if (quiet && exitStatus.success === DIFFERENT) return
      await flush()
      reporter.lateProgress(() => `${rowCount(Math.max(...comparison.counts))} compared`)
    }
  } finally {
    reporter.erase()
  }
  const byColumn = row.children.map(({ fields }, k) => [fields[0].name, changedIn[k]] as const)
  add(format.summary({ rows: comparison.counts, differingColumns: differences.length, changed, only, byColumn, shown }))
  await flush()
}
