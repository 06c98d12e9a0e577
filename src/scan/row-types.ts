// The types of what a scan gives, from the type of its rows.

import type { Path } from '../schema/path.js'
import type { Aggregate } from './aggregate/functions.js'
import type { IfKnown, IsOpen, IsUntyped, Resolved } from './column-types.js'

/** The rest of each path that starts with `Key`. */
type Below<Paths, Key> = Paths extends readonly [Key, ...infer Rest] ? Rest : never

/** A map keeps its values whole unless a path leads into them. */
type PrunedItem<Item, Paths> = [Below<Paths, 'value'>] extends [never] ? Item : Pruned<Item, Below<Paths, 'value'>>

type Pruned<Value, Paths> = [] extends Paths
  ? Value
  : unknown extends Value
    ? Value
    : Value extends readonly (readonly [infer Key, infer Item])[]
      ? [Key, PrunedItem<Item, Paths>][]
      : Value extends readonly (infer Element)[]
        ? Pruned<Element, Below<Paths, 'element'>>[]
        : Value extends ReadonlyMap<infer Key, infer Item>
          ? Map<Key, PrunedItem<Item, Paths>>
          : Value extends object
            ? string extends keyof Value
              ? { [Key in keyof Value]: PrunedItem<Value[Key], Paths> }
              : {
                  [Key in keyof Value as [Below<Paths, Key>] extends [never] ? never : Key]: Pruned<
                    Value[Key],
                    Below<Paths, Key>
                  >
                }
            : Value

/** The compiler erases the paths when it compares scans. A plain answer then lets a typed scan pass for a looser one. */
type IsErased<P> = unknown extends P ? true : false

/** `Row`, pruned to the paths. Untyped rows stay untyped, and paths that are not literals make every key optional. */
export type Selected<Row, P extends Path> =
  IsErased<P> extends true
    ? Partial<Row>
    : IsUntyped<Row> extends true
      ? Row
      : [IsOpen<P>] extends [never]
        ? Pruned<Row, Resolved<Row, P>>
        : Partial<Row>

type Descend<Value, Steps> = Steps extends readonly [infer Head, ...infer Rest]
  ? Head extends keyof NonNullable<Value>
    ? Descend<NonNullable<Value>[Head], Rest>
    : unknown
  : Value

type IsTyped<Row, P> = [IsOpen<P>] extends [never] ? (IsUntyped<Row> extends true ? false : true) : false

type ValueAt<Row, P> = IsTyped<Row, P> extends true ? Descend<Row, Resolved<Row, P>> | null : unknown

type Joined<P> = P extends readonly [infer Head extends string | number, ...infer Rest]
  ? Rest extends readonly []
    ? `${Head}`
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

export type GroupKeys<Row, P extends Path> = {
  [Column in P as Joined<IsTyped<Row, Column> extends true ? Resolved<Row, Column> : Column>]: ValueAt<Row, Column>
}

/** Each aggregate on its own, so that the compiler points at the one whose column is misspelt. */
export type KnownAggregates<Row, Aggregates extends Record<string, Aggregate>> = {
  readonly [Name in keyof Aggregates]: IfKnown<Row, NonNullable<Aggregates[Name]['column']>>
}
