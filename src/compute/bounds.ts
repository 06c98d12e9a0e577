// Passes what statistics say of columns through the functions of an expression. In doubt, it says nothing.

import { InvalidArgumentError } from '../base/errors.js'
import { type Call, type ColumnRef, columnRef, columnsReadBy, type Value } from '../expr/expression.js'
import type { Verdict } from '../expr/key-set.js'
import { floatOfKey, type Key, keyKindOf, keyOfBytes, vectorOfKeys } from '../expr/keys.js'
import { type ColumnStats, statsOfConstant } from '../expr/statistics.js'
import type { DataType } from '../schema/field.js'
import { isValid, noNulls } from '../vector/vector.js'
import { compiledModule } from '../wasm/module.js'
import { Workspace } from '../wasm/workspace.js'
import { Computer } from './computer.js'
import { Frame } from './frame.js'
import { functionOf } from './functions.js'
import { type ComputeWorkspace, hasKernels, importsFor } from './kernels.js'

export type StatsOf = (column: ColumnRef) => ColumnStats

const ALL_NULL: ColumnStats = { rows: 1, nullCount: 1 }

/** The call's keys for some rows of keys, which are given by argument. Undefined if it fails for any. */
function resultsFor(call: Call, byArgument: readonly (readonly (Key | null)[])[]): (Key | null)[] | undefined {
  const workspace = Workspace.acquireNow()
  if (!workspace) return undefined
  try {
    if (!hasKernels(workspace)) {
      const instance = new WebAssembly.Instance(compiledModule('compute') as WebAssembly.Module, importsFor(workspace))
      Object.assign(workspace.kernels, instance.exports)
    }
    const computer = new Computer(workspace as ComputeWorkspace)
    const { length } = byArgument[0]
    const args = call.args.map((arg, i) => (arg.op === 'constant' ? arg : columnRef([String(i)], arg.type)))
    const columns = ({ names, type }: ColumnRef) => vectorOfKeys(byArgument[Number(names[0])], type)
    const [vector] = computer.evaluate([{ ...call, args }], columns, length)
    if (vector.nullCount === length) return new Array(length).fill(null)
    const frame = new Frame(computer, columns, { ...noNulls(length), validity: vector.validity })
    const keys = frame.keys(vector, call.type, 0)
    const keyAt = (row: number): Key =>
      keyKindOf(call.type) === 'word'
        ? workspace.view.getBigInt64(keys + 8 * row, true)
        : keyOfBytes(frame.spanAt(keys, row))
    return Array.from({ length }, (_, row) => (isValid(vector.validity, row) ? keyAt(row) : null))
  } catch (error) {
    // A bound need not be a value of any row. If it is, reading that row will fail in the same way.
    if (error instanceof InvalidArgumentError) return undefined
    throw error
  } finally {
    workspace.release()
  }
}

/** The key of 0 is also that of -0, which a function may tell apart. */
const hasOneValue = ({ min, max, mayHoldNaN }: ColumnStats, { op, type }: Value): boolean =>
  min !== undefined && min === max && !mayHoldNaN && (op === 'constant' || type.kind !== 'float' || min !== 0n)

const isFiniteKey = (key: Key | null | undefined, { kind }: DataType): boolean =>
  key !== null && key !== undefined && (kind !== 'float' || Number.isFinite(floatOfKey(key as bigint)))

function throughCall(call: Call, args: readonly ColumnStats[]): ColumnStats {
  const { takesNulls, keepsOrder, bounds } = functionOf(call)
  const unknown = { rows: 1, mayHoldNaN: call.type.kind === 'float' }
  if (!takesNulls && args.some(({ nullCount }) => nullCount === 1)) return ALL_NULL
  const own = bounds?.(args, call)
  if (own && (own.nullCount === 1 || (own.min !== undefined && own.min === own.max))) return own
  if (![call, ...call.args].every(({ type }) => keyKindOf(type))) return own ?? unknown

  const nullCount = args.every(stats => stats.nullCount === 0) ? 0 : undefined
  const isKnown = (stats: ColumnStats, i: number): boolean =>
    stats.nullCount === 1 || (hasOneValue(stats, call.args[i]) && (stats.nullCount === 0 || !takesNulls))
  if (args.every(isKnown)) {
    const [key] =
      resultsFor(
        call,
        args.map(stats => [stats.nullCount === 1 ? null : (stats.min as Key)]),
      ) ?? []
    if (key === undefined) return unknown
    return key === null ? ALL_NULL : { rows: 1, nullCount: takesNulls ? 0 : nullCount, min: key, max: key }
  }

  const isBounded = args.every(
    ({ min, max }, i) => isFiniteKey(min, call.args[i].type) && isFiniteKey(max, call.args[i].type),
  )
  if (!isBounded || !keepsOrder?.(args, call)) return own ?? unknown
  const corners = args.map(({ min, max }, i) =>
    Array.from({ length: 2 ** args.length }, (_, row) => ((row >> i) & 1 ? max : min) as Key),
  )
  const keys = resultsFor(call, corners) as Key[] | undefined
  if (!keys?.every(key => isFiniteKey(key, call.type))) return unknown
  keys.sort((a, b) => (a < b ? -1 : 1))
  return {
    rows: 1,
    nullCount,
    min: keys[0],
    max: keys.at(-1),
    mayHoldNaN: unknown.mayHoldNaN && args.some(stats => stats.mayHoldNaN),
  }
}

/** Those of calls that read no column. */
const ofConstants = new WeakMap<Call, ColumnStats>()

/** As if of a single row: a null count of 1 means that all are null. The bounds need not be values of any row. */
export function boundsOf(value: Value, statsOf: StatsOf): ColumnStats {
  if (value.op === 'constant') return statsOfConstant(value.key, value.type, 1)
  if (value.op === 'column') {
    const {
      rows,
      nullCount,
      min,
      max,
      mayHoldNaN = value.type.kind === 'float' && min === undefined,
      mayIntersect,
    } = statsOf(value)
    return {
      rows: 1,
      nullCount: nullCount === rows ? 1 : nullCount === 0 ? 0 : undefined,
      min,
      max,
      mayHoldNaN,
      mayIntersect,
    }
  }
  const stats =
    ofConstants.get(value) ??
    throughCall(
      value,
      value.args.map(arg => boundsOf(arg, statsOf)),
    )
  if (value.args.every(arg => arg.op === 'constant' || ofConstants.has(arg as Call))) ofConstants.set(value, stats)
  return stats
}

export function judgeCall(call: Call, statsOf: StatsOf): Verdict {
  const { nullCount, min, max } = boundsOf(call, statsOf)
  return nullCount === 1 || max === 0n ? 'none' : nullCount === 0 && min === 1n ? 'all' : 'some'
}

/** Whether the bounds of its columns can say anything of a value. */
export function passesBounds(value: Value): boolean {
  if (value.op !== 'call' || columnsReadBy(value).length === 0) return true
  const { bounds, keepsOrder } = functionOf(value)
  return Boolean(bounds ?? keepsOrder) && value.args[value.fn === 'and' ? 'some' : 'every'](passesBounds)
}
