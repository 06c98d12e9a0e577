// The types of what a scan gives, from the type of its rows.

import type { Path } from '../schema/path.js'
import type { Aggregate } from './aggregate/functions.js'

type Names<P> = P extends readonly string[]
  ? P
  : P extends `${infer Head}.${infer Rest}`
    ? readonly [Head, ...Names<Rest>]
    : readonly [P]

/** The rest of each path that starts with `Key`. */
type Below<Paths, Key> = Paths extends readonly [Key, ...infer Rest] ? Rest : never

type Pruned<Value, Paths> = [] extends Paths
  ? Value
  : Value extends readonly (infer Element)[]
    ? Pruned<Element, Below<Paths, 'element'>>[]
    : Value extends Map<infer Key, infer Item>
      ? Map<Key, Pruned<Item, Below<Paths, 'value'>>>
      : Value extends object
        ? string extends keyof Value
          ? { [Key in keyof Value]: Pruned<Value[Key], Below<Paths, 'value'>> }
          : {
              [Key in keyof Value as [Below<Paths, Key>] extends [never] ? never : Key]: Pruned<
                Value[Key],
                Below<Paths, Key>
              >
            }
        : Value

type PathsIn<Row, P> = P extends keyof Row ? readonly [P] : Names<P>

/** `Row`, pruned to the paths. Untyped rows stay untyped, and paths that are not literals make every key optional. */
export type Selected<Row, P extends Path> = string extends keyof Row
  ? Row
  : string extends (P extends readonly string[] ? P[number] : P)
    ? Partial<Row>
    : Pruned<Row, PathsIn<Row, P>>

type Descend<Value, Steps> = Steps extends readonly [infer Head, ...infer Rest]
  ? Head extends keyof NonNullable<Value>
    ? Descend<NonNullable<Value>[Head], Rest>
    : unknown
  : Value

type ValueAt<Row, P> = string extends keyof Row ? unknown : Descend<Row, PathsIn<Row, P>> | null

type Joined<P> = P extends readonly [infer Head extends string, ...infer Rest]
  ? Rest extends readonly []
    ? Head
    : `${Head}.${Joined<Rest>}`
  : P extends string
    ? P
    : string

type Figure<Row, A extends Aggregate> = {
  count: number
  avg: number | null
  sum: number | bigint | string | null
  min: ValueAt<Row, NonNullable<A['column']>>
  max: ValueAt<Row, NonNullable<A['column']>>
}[A['fn']]

export type Figures<Row, Aggregates extends Record<string, Aggregate>> = {
  -readonly [Name in keyof Aggregates]: Figure<Row, Aggregates[Name]>
}

export type GroupKeys<Row, P extends Path> = { [Column in P as Joined<Column>]: ValueAt<Row, Column> }
