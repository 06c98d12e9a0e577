// Runs `diff`: opens both sides, compares their columns and then their rows, and prints what differs.

import { parseColumns } from '../lists.js'
import { exitStatus, print } from '../output.js'
import { Reporter, rowCount } from '../reporter.js'
import { jsonFormat, textFormat } from './formats.js'
import { differIn, keyNamed, RowComparison } from './rows.js'
import { matchSchemas, type Pair } from './schemas.js'
import { openSides, type SideFlags } from './sides.js'

export interface DiffFlags extends Omit<SideFlags, 'format'> {
  readonly format?: 'text' | 'jsonl'
  readonly key?: string
  readonly anyOrder?: boolean
  readonly ignoreTypes?: boolean
}

const DIFFERENT = 1
const SHOWN_IN_TEXT = 10

export async function diff(operands: Pair<string>, given: DiffFlags): Promise<void> {
  const { format: formatName = 'text', limit, key, anyOrder, ...flags } = given
  const { quiet } = flags
  const [a, b] = await openSides(operands, flags, key === undefined ? [] : parseColumns(key, '--key'))
  const { row, differences } = matchSchemas([a.scan.output.fields, b.scan.output.fields], flags)
  const keyMatches = a.keys.map(path => keyNamed(row, path))

  const isOrdered = key === undefined && !anyOrder
  const format = formatName === 'text' ? textFormat([a.name, b.name], isOrdered) : jsonFormat(isOrdered)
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
      for (let k = 0; k < changedIn.length; k++) if (differIn(left, right, k)) changedIn[k]++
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
