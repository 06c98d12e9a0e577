// Opens the two sources of `diff`, each with those of the flags that apply to it.

import { existsSync } from 'node:fs'
import { InvalidArgumentError } from '../../base/errors.js'
import type { Scan } from '../../index.js'
import { lookUp, lookUpPerRow, namesOf } from '../../schema/lookup.js'
import { isPlainlyTable, mayBeRemoteTable, PARQUET_ENDING, pathIn } from '../../table-formats/recognise.js'
import type { Flags } from '../flags.js'
import { scanOf } from '../query.js'
import { formatsOfText, openSources, STORED_FLAGS } from '../sources.js'
import { CATALOG_FLAGS, FILE_FLAGS, VERSION_FLAGS } from '../table-source.js'
import { TEXT_FLAGS, type TextFlags } from '../text-flags.js'
import type { Pair } from './schemas.js'

export interface SideFlags extends Flags, TextFlags {
  readonly quiet?: boolean
  readonly snapshotA?: string
  readonly snapshotB?: string
}

export interface OpenedSide {
  /** Without a URL's login and query string, which may be secrets. */
  readonly name: string
  readonly scan: Scan
  /** The exact names of each key. */
  readonly keys: readonly string[][]
}

/** Flags, and whether they suit a source. */
type Rule = readonly [names: readonly string[], suits: (operand: string, flags: SideFlags) => boolean]

const isText = (operand: string, flags: SideFlags): boolean => formatsOfText([operand], flags) !== undefined
const isTable = (operand: string, { catalog }: SideFlags): boolean => catalog !== undefined || isPlainlyTable(operand)

const RULES_BY_KIND: readonly Rule[] = [
  [TEXT_FLAGS, isText],
  [STORED_FLAGS, (operand, flags) => !isText(operand, flags)],
  [VERSION_FLAGS, (operand, flags) => isTable(operand, flags) || mayBeRemoteTable(operand)],
  [FILE_FLAGS, (operand, flags) => !isTable(operand, flags)],
]

/** A flag that suits only one of two sources is kept from the other. One that suits neither is still refused. */
function flagsFor(operands: Pair<string>, given: SideFlags): SideFlags[] {
  let sides = [given, given]
  function divide(...rules: readonly Rule[]): void {
    const suits = (name: string, side: number): boolean =>
      rules.every(([names, test]) => !names.includes(name) || test(operands[side], sides[side]))
    sides = sides.map((flags, side) =>
      Object.fromEntries(Object.entries(flags).filter(([name]) => suits(name, side) || !suits(name, 1 - side))),
    )
  }
  // A header for a catalog may be its login, which the other source's server must not see.
  const catalogFlags = ['catalog', ...CATALOG_FLAGS, ...(given.catalog === undefined ? [] : ['header'])]
  divide([catalogFlags, operand => !/^-$|[/*]/.test(operand) && !existsSync(operand)])
  divide([
    ['from'],
    (operand, flags) =>
      operands.includes('-') ? operand === '-' : !PARQUET_ENDING.test(pathIn(operand)) && !isTable(operand, flags),
  ])
  divide(...RULES_BY_KIND)
  for (const [side, snapshot] of [given.snapshotA, given.snapshotB].entries())
    if (snapshot !== undefined) sides[side] = { ...sides[side], snapshot, ref: undefined, asOf: undefined }
  // Text that is not UTF-8 is compared and shown as bytes, so it need not fail.
  return sides.map((flags, side) => (isText(operands[side], flags) ? flags : { ...flags, replaceInvalidText: true }))
}

function lacks({ output: { fields, table } }: Scan, path: string): boolean {
  try {
    return !lookUp(fields, path, table.caseSensitive)
  } catch {
    return true
  }
}

async function openSide(operand: string, flags: SideFlags, keys: readonly string[]): Promise<OpenedSide> {
  const version = flags.snapshot === undefined ? '' : ` at snapshot ${flags.snapshot}`
  const name = operand === '-' ? 'standard input' : pathIn(operand).replace(/:\/\/[^/]*@/, '://') + version
  const source = await openSources([operand], flags)
  try {
    const selected = await scanOf(source, flags, {})
    // The keys are read even if `--columns` leaves them out.
    const columns = flags.columns && [...keys.filter(key => lacks(selected, key)), flags.columns].join(',')
    const scan = await scanOf(source, { ...flags, columns }, {})
    // Reading no rows binds the filter, so that a fault in it is found before anything is printed.
    await scan.limit(0).toArray()
    const { fields, table } = scan.output
    return { name, scan, keys: keys.map(key => namesOf(lookUpPerRow(fields, key, table.caseSensitive, 'a key'))) }
  } catch (error) {
    if (!(error instanceof InvalidArgumentError) || error.place.file !== undefined) throw error
    throw new InvalidArgumentError(error.message.replace(/$/m, () => ` (in ${name})`))
  }
}

export async function openSides(
  operands: Pair<string>,
  given: SideFlags,
  keys: readonly string[],
): Promise<Pair<OpenedSide>> {
  if (operands.every(operand => operand === '-'))
    throw new InvalidArgumentError('standard input can be only one of the two sources')
  const [first, second] = flagsFor(operands, given)
  return [await openSide(operands[0], first, keys), await openSide(operands[1], second, keys)]
}
