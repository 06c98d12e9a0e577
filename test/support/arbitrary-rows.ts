// Random schemas, and random rows of them in the form that a scan gives with `ROW_VALUES`.

import fc from 'fast-check'
import * as w from './writer/index.js'

/** The `values` option under which rows read back as they were written. */
export const ROW_VALUES = { timestamp: 'bigint' } as const

interface Typed {
  readonly type: w.Field['type']
  readonly values: fc.Arbitrary<unknown>
}

const typed = <Value>(type: w.LeafType<Value>, values: fc.Arbitrary<Value>): Typed => ({ type, values })

// Few units, so that values repeat and share prefixes. UTF-8 and UTF-16 order the last two differently.
const texts = fc.string({ unit: fc.constantFrom('a', 'b', ' ', 'é', 'longer text ', '\uffee', '😀'), maxLength: 6 })
const int32s = fc.oneof(fc.integer(), fc.integer({ min: -3, max: 12 }))
const int64s = fc.oneof(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(-1000n, 1000n))
const awkwardFloats = fc.constantFrom(0, -0, Number.NaN, Number.POSITIVE_INFINITY, Number.NEGATIVE_INFINITY, 1.5)
const bytesOfLength = (length: number) => fc.uint8Array({ minLength: length, maxLength: length })

function decimals(precision: number, scale: number, storage: Parameters<typeof w.decimal>[2]): Typed {
  const largest = 10n ** BigInt(precision) - 1n
  const values = fc.oneof(fc.bigInt(-largest, largest), fc.bigInt(-300n, 300n)).map(unscaled => {
    const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, '0')
    return `${unscaled < 0n ? '-' : ''}${digits.slice(0, -scale)}.${digits.slice(-scale)}`
  })
  return typed(w.decimal(precision, scale, storage), values)
}

const isoDate = (day: number): string => new Date(day * 86_400_000).toISOString().slice(0, 10)

const LEAVES: readonly Typed[] = [
  typed(w.INT32, int32s),
  typed(w.STRING, texts),
  typed(w.BOOLEAN, fc.boolean()),
  typed(w.INT64, int64s),
  typed(w.FLOAT, fc.oneof(fc.float(), awkwardFloats)),
  typed(w.DOUBLE, fc.oneof(fc.double(), awkwardFloats)),
  typed(w.BINARY, fc.uint8Array({ maxLength: 40, size: 'max' })),
  typed(w.fixed(1), bytesOfLength(1)),
  typed(w.fixed(5), bytesOfLength(5)),
  typed(w.INT8, fc.integer({ min: -128, max: 127 })),
  typed(w.UINT32, fc.integer({ min: 0, max: 2 ** 32 - 1 })),
  typed(w.UINT64, fc.bigInt(0n, 2n ** 64n - 1n)),
  typed(w.DATE, fc.integer({ min: -200_000, max: 200_000 }).map(isoDate)),
  typed(w.TIMESTAMP_MICROS, fc.bigInt(-(2n ** 55n), 2n ** 55n)),
  // Whole microseconds, which is all that DuckDB keeps of them.
  typed(
    w.INT96,
    fc.bigInt(-(2n ** 52n), 2n ** 52n).map(micros => micros * 1000n),
  ),
  typed(w.UUID, fc.uuid()),
  decimals(9, 2, 'INT32'),
  decimals(18, 4, 'INT64'),
  decimals(11, 3, 'FIXED_LEN_BYTE_ARRAY'),
  decimals(38, 10, 'FIXED_LEN_BYTE_ARRAY'),
  decimals(25, 1, 'BYTE_ARRAY'),
]

interface Member {
  readonly field: (name: string) => w.Field
  readonly values: fc.Arbitrary<unknown>
}

function arbitraryMember(depth: number): fc.Arbitrary<Member> {
  // One in `nullEvery` values is null. 0 stands for a required field, and 1 gives a column of nothing but nulls.
  return fc
    .tuple(arbitraryType(depth), fc.constantFrom(0, 0, 0, 2, 5, 5, 30, 1))
    .map(([{ type, values }, nullEvery]) => ({
      field: name => (nullEvery === 0 ? w.required : w.optional)(name, type),
      values: nullEvery === 0 ? values : fc.option(values, { freq: nullEvery }),
    }))
}

function structOf(members: readonly Member[]): { type: w.GroupType; values: fc.Arbitrary<w.Row> } {
  return {
    type: w.group(...members.map((member, i) => member.field(`f${i}`))),
    values: fc
      .tuple(...members.map(member => member.values))
      .map(values => Object.fromEntries(values.map((value, i) => [`f${i}`, value]))),
  }
}

function listOf({ field, values }: Member): Typed {
  return { type: w.listOf(field('element')), values: fc.array(values, { maxLength: 4 }) }
}

function mapOf([hasTextKeys, { field, values }]: [boolean, Member]): Typed {
  const entries = <Key>(keys: fc.Arbitrary<Key>) =>
    fc.uniqueArray(fc.tuple(keys, values), { maxLength: 3, selector: ([key]) => key })
  return {
    type: w.mapOf(w.required('key', hasTextKeys ? w.STRING : w.INT32), field('value')),
    values: hasTextKeys ? entries(texts).map(Object.fromEntries) : entries(int32s).map(pairs => new Map(pairs)),
  }
}

function arbitraryType(depth: number): fc.Arbitrary<Typed> {
  const leaf = fc.constantFrom(...LEAVES)
  if (depth === 0) return leaf
  const member = arbitraryMember(depth - 1)
  return fc.oneof(
    { arbitrary: leaf, weight: 3 },
    { arbitrary: member.map(listOf), weight: 2 },
    fc.array(member, { minLength: 1, maxLength: 3 }).map(structOf),
    fc.tuple(fc.boolean(), member).map(mapOf),
  )
}

export interface Table {
  readonly schema: w.Schema
  readonly rows: w.Row[]
}

export interface TableLimits {
  /** How many structs, lists and maps may lie inside each other. 0 gives flat columns. */
  readonly depth?: number
  readonly maxColumns?: number
  readonly minRows?: number
  readonly maxRows?: number
}

export function arbitraryTable(limits: TableLimits = {}): fc.Arbitrary<Table> {
  const { depth = 3, maxColumns = 3, minRows = 0, maxRows = 200 } = limits
  return fc.array(arbitraryMember(depth), { minLength: 1, maxLength: maxColumns }).chain(members => {
    const { type, values } = structOf(members)
    // Rows are drawn from a pool, in runs. That is cheap, and gives dictionaries and RLE something to do.
    const pool = fc.array(values, { minLength: 1, maxLength: 24, size: 'max' })
    const runLength = fc.oneof({ arbitrary: fc.constant(1), weight: 9 }, fc.integer({ min: 2, max: 40 }))
    const runs = fc.array(fc.tuple(fc.nat(23), runLength), { minLength: 1, maxLength: 60, size: 'max' })
    return fc.tuple(pool, runs, fc.integer({ min: minRows, max: maxRows })).map(([pool, runs, length]) => {
      const pattern = runs.flatMap(([index, count]) => new Array<w.Row>(count).fill(pool[index % pool.length]))
      return { schema: type.fields, rows: Array.from({ length }, (_, row) => pattern[row % pattern.length]) }
    })
  })
}
