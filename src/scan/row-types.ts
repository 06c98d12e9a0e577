// The types of what a scan gives, from the type of its rows. A path is found in that type as `lookUp` finds it in a
// schema, so that a misspelt column does not compile.

import type { Expr } from '../compute/expr.js'
import type { Path } from '../schema/path.js'
import type { Timestamp } from '../time/timestamp.js'
import type { Retyped, Stored, SumOf } from '../vector/value-types.js'
import type { NumericArray } from '../vector/vector.js'
import type { Aggregate } from './aggregate/functions.js'
import type { OrderKey } from './order-keys.js'

/** Columns to compute, by their names. */
export type Computed = Readonly<Record<string, Expr>>

type Quoted<Text, Name extends string> = Text extends `${infer Part}"${infer After}`
  ? After extends `"${infer Rest}`
    ? Quoted<Rest, `${Name}${Part}"`>
    : After extends `.${infer Rest}`
      ? readonly [`${Name}${Part}`, ...Names<Rest>]
      : After extends ''
        ? readonly [`${Name}${Part}`]
        : never
  : never

/** The names in a path. */
type Names<P> = P extends readonly string[]
  ? P
  : P extends `"${infer Rest}`
    ? Quoted<Rest, ''>
    : P extends `${infer Head}.${infer Rest}`
      ? readonly [Head, ...Names<Rest>]
      : readonly [P]

/** True for `string` and for a pattern such as `day_${number}`, whose records have no required key. */
type IsOpenText<Text> = Text extends string ? (Record<never, 0> extends Record<Text, 0> ? true : never) : never

/** `true` if one of the paths is known only at run time, and otherwise `never`. */
export type IsOpen<P> = P extends readonly string[]
  ? number extends P['length']
    ? true
    : IsOpenText<P[number]>
  : IsOpenText<P>

export type IsUntyped<Row> = unknown extends Row
  ? true
  : string extends keyof Row
    ? true
    : [keyof Row, keyof Retyped] extends [keyof Retyped, keyof Row]
      ? true
      : false

type Scalar = string | number | bigint | boolean | null | undefined | Uint8Array | Date | Timestamp

/** A key such as `2024` may be declared as a number. */
type KeyNamed<Value, Name> = Extract<Name | (Name extends `${infer N extends number}` ? N : never), keyof Value>

type Step<Name, Value, Rest, Reach> = Name extends PropertyKey ? readonly [Name, ...Follow<Value, Rest, Reach>] : never

/** The children of a list or map, with or without the middle level that a printed schema shows. */
type Inside<Children, Wrapper, Steps, Reach> = Reach extends 'structs'
  ? never
  : Follow<Children, Steps extends readonly [Wrapper, infer Next, ...infer Rest] ? [Next, ...Rest] : Steps, Reach>

type Follow<Value, Steps, Reach> = Steps extends readonly [infer Head, ...infer Rest]
  ? unknown extends Value
    ? Steps
    : Value extends Scalar
      ? never
      : Value extends ReadonlyMap<infer Key, infer Item> | readonly (readonly [infer Key, infer Item])[]
        ? Inside<{ key: Key; value: Item }, 'key_value', Steps, Reach>
        : Value extends readonly (infer Element)[] | (NumericArray & ArrayLike<infer Element>)
          ? Inside<{ element: Element }, 'list', Steps, Reach>
          : string extends keyof Value
            ? Inside<{ key: string; value: Value[keyof Value] }, 'key_value', Steps, Reach> | Loose<Value, Steps>
            : Step<KeyNamed<Value, Head>, Value[KeyNamed<Value, Head>], Rest, Reach>
  : readonly []

/** A record of unknowns may as well be a struct that was left untyped. */
type Loose<Value, Steps> = unknown extends Value[keyof Value] ? Steps : never

/** Filters and aggregates reach only through structs. */
export type Reach = 'structs' | 'all'

/** The keys that lead to each path's field, or `never`. Text such as `sepal.length` may be one name, where it is no path. */
export type Resolved<Row, P, R extends Reach = 'all'> = P extends unknown
  ? [Follow<Row, Names<P>, R>] extends [never]
    ? P extends keyof Row
      ? readonly [P]
      : never
    : Follow<Row, Names<P>, R>
  : never

/** Those of the paths that are certainly not in `Row`. An open one is passed first, so that generic code compiles. */
export type Misspelt<Row, P, R extends Reach> = P extends Path
  ? [IsOpen<P>] extends [never]
    ? IsUntyped<Row> extends true
      ? never
      : [Resolved<Row, P, R>] extends [never]
        ? P
        : never
    : never
  : never

/** The paths, or else a type that the misspelt ones do not fit and from which the compiler suggests a name. */
export type KnownPaths<Row, Paths extends readonly unknown[], R extends Reach> = [
  Misspelt<Row, Paths[number], R>,
] extends [never]
  ? Paths
  : readonly NoInfer<Exclude<Paths[number], Misspelt<Row, Paths[number], R>> | (keyof Row & string)>[]

/** Nothing is of this type, which is there to be read in the compiler's message. */
interface NoSuchColumn<P> {
  /** The path that the rows lack. */
  readonly noSuchColumn: P
}

/** To intersect with the type of a predicate or aggregate that names the paths. */
export type IfKnown<Row, P> = [Misspelt<Row, P, 'structs'>] extends [never]
  ? unknown
  : NoSuchColumn<Misspelt<Row, P, 'structs'>>

/** Each key on its own, so that the compiler points at the one whose column is misspelt. */
export type KnownOrder<Row, Keys extends readonly unknown[]> = [
  Misspelt<Row, OrderedBy<Keys[number]>, 'structs'>,
] extends [never]
  ? Keys
  : NoInfer<{ readonly [I in keyof Keys]: Keys[I] & IfKnown<Row, OrderedBy<Keys[I]>> }>

type OrderedBy<Key> = Key extends OrderKey<infer Column> ? Column : Key

/** The rest of each path that starts with `Key`. */
type Below<Paths, Key> = Paths extends readonly [Key, ...infer Rest] ? Rest : never

/** A map keeps its values whole unless a path leads into them. */
type PrunedItem<Item, Paths> = [Below<Paths, 'value'>] extends [never] ? Item : Pruned<Item, Below<Paths, 'value'>>

type Pruned<Value, Paths> = [] extends Paths
  ? Value
  : unknown extends Value
    ? Value
    : Value extends NumericArray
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
type Selected<Row, P> =
  IsErased<P> extends true
    ? Partial<Row>
    : IsUntyped<Row> extends true
      ? Row
      : [IsOpen<P>] extends [never]
        ? Pruned<Row, Resolved<Row, P>>
        : Partial<Row>

/** One object type in place of an intersection, which is easier to read. */
type Flat<Parts> = { [Name in keyof Parts]: Parts[Name] } & {}

type NamesIn<Objects> = Objects extends unknown ? keyof Objects : never

type ValueOf<E> = E extends Expr<infer Value> ? Value : never

/** The values of the computed columns in a union of objects of expressions. */
type Computations<Objects> = {
  [Name in NamesIn<Objects>]: ValueOf<Objects extends unknown ? Objects[Name & keyof Objects] : never>
}

/** The objects of expressions among some columns. Parsed JSON could be anything, and counts as a path. */
type ComputedIn<Column> = IsErased<Column> extends true ? never : Exclude<Column, Path>

/** What `select` gives for a union of paths and objects of expressions. */
export type Projected<Row, Column> = [ComputedIn<Column>] extends [never]
  ? Selected<Row, Column>
  : Flat<Selected<Row, Extract<Column, Path>> & Computations<ComputedIn<Column>>>

/** A computed column hides an earlier one of its name. */
type Overridden<Row, More> = {
  [Name in keyof (Row & More)]: Name extends keyof More ? More[Name] : Name extends keyof Row ? Row[Name] : never
} & {}

/** The columns that steps after a `select` can name. */
export type WithAliases<Row, Column> = [ComputedIn<Column>] extends [never]
  ? Row
  : IsUntyped<Row> extends true
    ? Row
    : Overridden<Row, Computations<ComputedIn<Column>>>

/** A field of a null struct is null, and so is one that the row's type makes optional. */
type Descend<Value, Steps> = unknown extends Value
  ? unknown
  : Value extends null | undefined
    ? null
    : Steps extends readonly [infer Head, ...infer Rest]
      ? Head extends keyof Value
        ? Descend<Value[Head], Rest>
        : unknown
      : Value

type IsTyped<Row, P> = [IsOpen<P>] extends [never] ? (IsUntyped<Row> extends true ? false : true) : false

type ValueAt<Row, P> = IsTyped<Row, P> extends true ? Descend<Row, Resolved<Row, P>> : unknown

type Joined<P> = P extends readonly [infer Head extends string | number, ...infer Rest]
  ? Rest extends readonly []
    ? `${Head}`
    : `${Head}.${Joined<Rest>}`
  : P extends string
    ? P
    : string

/** What an aggregate takes from each row. An expression may give null whatever type it was given, as `a / b` does. */
type Operand<Row, Column> = Column extends Expr<infer Value> ? Value | null : ValueAt<Row, Column>

type NullIn<Value> = null extends Value ? null : never

/** A figure is null where it has no value to work on. `NoRows` is null if there may be no rows at all. */
type Figure<Row, A extends Aggregate, NoRows, Count, Value = Operand<Row, NonNullable<A['column']>>> = {
  count: Count
  countDistinct: Count
  avg: number | NullIn<Value> | NoRows
  median: number | NullIn<Value> | NoRows
  sum: SumOf<Value, Row> | NullIn<Value> | NoRows
  min: Value | NoRows
  max: Value | NoRows
}[A['fn']]

/** `NoRows` is `never` for groups, each of which has a row, though it may not pass a figure's own filter. */
export type Figures<Row, Aggregates extends Record<string, Aggregate>, NoRows = null, Count = number> = {
  -readonly [Name in keyof Aggregates]: Figure<
    Row,
    Aggregates[Name],
    Aggregates[Name] extends { readonly where?: undefined } ? NoRows : null,
    Count
  >
}

type GroupKeys<Row, P, Unsure> = {
  [Column in P as Joined<IsTyped<Row, Column> extends true ? Resolved<Row, Column> : Column>]:
    | ValueAt<Row, Column>
    | Unsure
}

/** Null unless there is certainly a key. Without one there is a single group, even of no rows. */
type NullIfKeyless<Keys> = Keys extends readonly [infer First, ...unknown[]]
  ? First extends Path
    ? never
    : Record<never, never> extends First
      ? null
      : never
  : null

/** A row of grouped figures, for a list of paths and objects of expressions. */
export type Group<
  Row,
  Keys extends readonly unknown[],
  Aggregates extends Record<string, Aggregate>,
  Count = number,
> = Flat<
  GroupKeys<Row, Extract<Keys[number], Path>, number extends Keys['length'] ? null : never> &
    Computations<ComputedIn<Keys[number]>> &
    Figures<Row, Aggregates, NullIfKeyless<Keys>, Count>
>

/** A row of a scan of groups, whose batches hold counts as 64-bit integers. */
export type GroupRow<Row, Keys extends readonly unknown[], Aggregates extends Record<string, Aggregate>> = Group<
  Row,
  Keys,
  Aggregates,
  Stored<number, 'int64'>
>

/** Each aggregate on its own, so that the compiler points at the one whose column is misspelt. */
export type KnownAggregates<Row, Aggregates extends Record<string, Aggregate>> = {
  readonly [Name in keyof Aggregates]: IfKnown<Row, NonNullable<Aggregates[Name]['column']>>
}
