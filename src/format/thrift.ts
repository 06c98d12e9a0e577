// Describes Thrift types as data. `compact-reader.ts` and `compact-writer.ts` both work from these descriptions, and
// neither imports the other, so a page downloads only the one that it uses.

/** The type codes of Thrift's compact protocol. A boolean field carries its value in its type. */
export const Wire = {
  STOP: 0,
  TRUE: 1,
  FALSE: 2,
  I8: 3,
  I16: 4,
  I32: 5,
  I64: 6,
  DOUBLE: 7,
  BINARY: 8,
  LIST: 9,
  SET: 10,
  MAP: 11,
  STRUCT: 12,
  UUID: 13,
} as const

/** A list of this many items or more gives its size after its header. */
export const LONG_LIST = 15

/** `bool` is a struct's field and `boolItem` a list's item, which the protocol stores differently. */
export type ScalarKind = 'bool' | 'boolItem' | 'i8' | 'i16' | 'i32' | 'i64' | 'double' | 'binary' | 'text'

export interface Field {
  readonly id: number
  readonly name: string
  readonly type: Description
  readonly isRequired: boolean
}

export type Description = { readonly wire: number } & (
  | { readonly kind: ScalarKind }
  | { readonly kind: 'skipped' }
  | { readonly kind: 'enum'; readonly names: readonly unknown[]; readonly unknown?: (code: number) => unknown }
  | { readonly kind: 'list' | 'lazyList'; readonly item: Description }
  | { readonly kind: 'struct'; readonly name: string; readonly fields: readonly Field[] }
  | { readonly kind: 'union'; readonly fields: readonly Field[]; readonly unknown: unknown }
  | { readonly kind: 'member'; readonly tag: unknown; readonly inner: Description; readonly hasFields: boolean }
  | { readonly kind: 'mapped'; readonly inner: Description; convert(value: unknown): unknown }
  | { readonly kind: 'recurring' | 'withBytes'; readonly inner: Description }
)

/** A description whose values are `T`. `value` is there only for the compiler. */
export type ThriftType<T> = Description & { readonly value?: T }

export const bool: ThriftType<boolean> = { kind: 'bool', wire: Wire.TRUE }
export const boolItem: ThriftType<boolean> = { kind: 'boolItem', wire: Wire.TRUE }
export const i8: ThriftType<number> = { kind: 'i8', wire: Wire.I8 }
export const i16: ThriftType<number> = { kind: 'i16', wire: Wire.I16 }
export const i32: ThriftType<number> = { kind: 'i32', wire: Wire.I32 }
export const i64: ThriftType<number> = { kind: 'i64', wire: Wire.I64 }
export const double: ThriftType<number> = { kind: 'double', wire: Wire.DOUBLE }
export const binary: ThriftType<Uint8Array> = { kind: 'binary', wire: Wire.BINARY }
export const text: ThriftType<string> = { kind: 'text', wire: Wire.BINARY }
/** Stands for a field's type where a reader has no use for the field. */
export const skipped: ThriftType<never> = { kind: 'skipped', wire: Wire.STOP }

/** A name's code is its position. A code past the names is read as absent, or as what `unknown` makes of it. */
export function enumeration<T, U = never>(
  names: readonly T[],
  unknown?: (code: number) => U,
): ThriftType<T | NoInfer<U>> {
  return { kind: 'enum', wire: Wire.I32, names, unknown }
}

export function list<T>(item: ThriftType<T>): ThriftType<T[]> {
  return { kind: 'list', wire: Wire.LIST, item }
}

/** A list whose items are parsed only when they are asked for. */
export interface LazyList<T> {
  readonly length: number
  at(index: number): T
  /** Lets go of the items that have been parsed. */
  forget(): void
}

/** For reading a list of structs, of which few may be wanted. Damage that leaves an item's end clear surfaces in `at`. */
export function lazyList<T>(item: ThriftType<T>): ThriftType<LazyList<T>> {
  return { kind: 'lazyList', wire: Wire.LIST, item }
}

/** For each property, its field id and type, and whether a struct without it is damaged. */
export type Fields<T> = {
  readonly [Name in keyof T]-?: undefined extends T[Name]
    ? readonly [id: number, type: ThriftType<NonNullable<T[Name]>>]
    : readonly [id: number, type: ThriftType<T[Name]>, presence: 'required']
}

/** Fields are written in the order given. `name` is for error messages. */
export function struct<T>(name: string, byName: Fields<T>): ThriftType<T> {
  const fields = Object.entries(byName as Record<string, readonly [number, Description, string?]>).map(
    ([name, [id, type, presence]]) => ({ id, name, type, isRequired: presence !== undefined }),
  )
  return { kind: 'struct', wire: Wire.STRUCT, name, fields }
}

/** A union of `marker` and `tagged` members, by field id. A member that is not among them is read as `unknown`. */
export function union<T>(members: Record<number, ThriftType<T>>, unknown?: T): ThriftType<T> {
  const fields = Object.entries(members).map(([name, type]) => ({ id: Number(name), name, type, isRequired: false }))
  return { kind: 'union', wire: Wire.STRUCT, fields, unknown }
}

/** A union member with no fields. Its value is `tag`: a name, or an object with the name as its `type`. */
export function marker<const T>(tag: T): ThriftType<T> {
  return { kind: 'member', wire: Wire.STRUCT, tag, inner: struct('marker', {}), hasFields: false }
}

/** A union member whose value is the fields of `inner`, and its name as `type`. */
export function tagged<const Name, T>(type: Name, inner: ThriftType<T>): ThriftType<{ type: Name } & T> {
  return { kind: 'member', wire: Wire.STRUCT, tag: { type }, inner, hasFields: true }
}

/** Checks or converts each value that is read. Undefined makes it absent. The writer takes values of `inner`. */
export function mapped<T, U>(inner: ThriftType<T>, convert: (value: T) => U | undefined): ThriftType<U> {
  return { kind: 'mapped', wire: inner.wire, inner, convert }
}

/** A field that tends to repeat from one struct to the next. Where its bytes do, it is read as the very same object. */
export function recurring<T>(inner: ThriftType<T>): ThriftType<T> {
  return { kind: 'recurring', wire: inner.wire, inner }
}

/** The reader gives the bytes even of a value that is unknown to us. The writer copies them if they are given. */
export interface WithBytes<T> {
  readonly value?: T
  readonly bytes?: Uint8Array
}

export function withBytes<T>(inner: ThriftType<T>): ThriftType<WithBytes<T>> {
  return { kind: 'withBytes', wire: inner.wire, inner }
}
