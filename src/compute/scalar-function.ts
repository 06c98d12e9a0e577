// What an entry of the table of functions says.

import type { Binding } from '../expr/bind.js'
import type { Call, Value } from '../expr/expression.js'
import type { ColumnStats } from '../expr/statistics.js'
import type { Vector } from '../vector/vector.js'
import type { Frame } from './frame.js'

export type Context = Omit<Binding, 'find'>

/**
 * An entry with only `bind` is a way of writing other functions, and one without it is there for those to bind to.
 * `Details` are what its calls hold beside their arguments.
 */
export interface ScalarFunction<Details = unknown> {
  /** The least and the most arguments that can be written. */
  readonly arity?: readonly [number, number]
  /** Checks the arguments' types, casts them as it needs, and gives the call with its own type. */
  bind?(args: readonly Value[], context: Context): Value
  /** Unless this is set, the function is null wherever an argument is, and neither `bind` nor `evaluate` sees a mere null. */
  readonly takesNulls?: boolean
  /** Awaited before the first evaluation. */
  load?(call: Call & Details): Promise<void>
  /** The vectors are those of the arguments. A function that takes nulls gets none, and asks the frame for what it needs. */
  evaluate?(frame: Frame, call: Call & Details, vectors: readonly Vector[]): Vector
  /** Whether, within these bounds, the result only rises or only falls with each argument. Its bounds then lie at theirs. */
  keepsOrder?(args: readonly ColumnStats[], call: Call & Details): boolean
  /** For any other way in which bounds pass through. The statistics are as of a single row. */
  bounds?(args: readonly ColumnStats[], call: Call & Details): ColumnStats
}

export type Functions = Readonly<Record<string, ScalarFunction<never>>>

export const always = (): boolean => true
