// The type model that vectors, values and filters share. It says what a column means, and nothing of how it is stored.

import type { EDGE_ALGORITHMS, TimeUnit } from './parquet-types.js'

/** What lies between two vertices. */
export type Edges = 'PLANAR' | (typeof EDGE_ALGORITHMS)[number]

/** Of binary that holds geometries. */
export interface Spatial {
  readonly edges: Edges
  readonly crs?: string
}

export type DurationUnit = 'SECONDS' | TimeUnit

/** A count becomes a number, and a sum a `bigint` or an exact string, whatever the options make of other columns. */
interface Figure {
  readonly becomes?: { readonly int64?: 'number'; readonly decimal?: 'bigint' | 'string' }
}

export type ScalarType =
  | { readonly kind: 'null' | 'boolean' | 'string' | 'json' | 'uuid' | 'date' | 'int96' | 'interval' }
  | { readonly kind: 'binary'; readonly spatial?: Spatial }
  // A duration is a signed 64-bit count of its unit.
  | ({
      readonly kind: 'integer'
      readonly bits: number
      readonly signed: boolean
      readonly duration?: DurationUnit
    } & Figure)
  | { readonly kind: 'float'; readonly bits: 16 | 32 | 64 }
  | ({ readonly kind: 'decimal'; readonly precision: number; readonly scale: number } & Figure)
  | { readonly kind: 'time' | 'timestamp'; readonly unit: TimeUnit; readonly utc: boolean }

export type DataType = ScalarType | { readonly kind: 'struct' | 'list' | 'map' | 'variant' }

export interface Field {
  readonly name: string
  readonly type: DataType
  readonly nullable: boolean
  readonly id?: number
  /** For the child of a list or map, the names that lead to it in a printed schema, which a path may also use. */
  readonly storedAs?: readonly string[]
  /** A struct's fields, a list's element, or a map's key and value. A variant's are how some file stores it. */
  readonly children: readonly Field[]
}

export const UNITS_PER_SECOND: Record<TimeUnit, number> = { MILLIS: 1e3, MICROS: 1e6, NANOS: 1e9 }
export const FRACTION_DIGITS: Record<TimeUnit, 3 | 6 | 9> = { MILLIS: 3, MICROS: 6, NANOS: 9 }

/** How many 64-bit words hold a decimal of this precision in a vector. */
export function decimalWords(precision: number): number {
  // A filter is bound before a damaged precision is refused.
  return Math.ceil((Math.max(precision, 0) * Math.log2(10) + 1) / 64)
}

export const isNested = ({ kind }: DataType): boolean => ['struct', 'list', 'map', 'variant'].includes(kind)

export const isUnsigned = (type: DataType): boolean => type.kind === 'integer' && !type.signed

export const spatialOf = (type: DataType): Spatial | undefined => (type.kind === 'binary' ? type.spatial : undefined)

/** Whether their vectors hold the same values. Geometries are bytes like any others. */
export const isSameType = (a: DataType, b: DataType): boolean =>
  Object.keys({ ...a, ...b }).every(
    key => key === 'spatial' || key === 'becomes' || a[key as keyof DataType] === b[key as keyof DataType],
  )

const VARIANT_PARTS: readonly Field[] = ['metadata', 'value'].map(name => ({
  name,
  type: { kind: 'binary' },
  nullable: false,
  children: [],
}))

/** The fields of the children of a field's vectors. A variant's are the same however it is shredded. */
export const vectorChildren = ({ type, children = [] }: Pick<Field, 'type'> & Partial<Field>): readonly Field[] =>
  type.kind === 'variant' ? VARIANT_PARTS : children

export function someType(fields: readonly Field[], test: (type: DataType) => boolean): boolean {
  return fields.some(({ type, children }) => test(type) || someType(children, test))
}

/** For messages. */
export function describeType(type: DataType): string {
  if (type.kind === 'integer' && type.duration) return `duration(${type.duration.toLowerCase()})`
  if (type.kind === 'integer') return `${type.signed ? 'int' : 'uint'}${type.bits}`
  if (type.kind === 'float') return `float${type.bits}`
  if (type.kind === 'decimal') return `decimal(${type.precision},${type.scale})`
  if (type.kind === 'binary' && type.spatial) return type.spatial.edges === 'PLANAR' ? 'geometry' : 'geography'
  return type.kind === 'int96' ? 'timestamp' : type.kind
}
