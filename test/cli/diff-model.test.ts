// The comparison of rows against a plain model, in which a value is the text of what it means.

import { expect, it } from 'vitest'
import { keyNamed, type Row, RowComparison } from '../../src/cli/diff/rows.js'
import { matchSchemas } from '../../src/cli/diff/schemas.js'
import { open } from '../../src/index.js'
import type { Random } from '../kernels/random.js'
import { forSeedsAsync } from '../scan/seeds.js'
import * as w from '../support/writer/index.js'

/** A way to store some meanings. It gives undefined for one that it cannot hold. */
type Storage = readonly [w.Field['type'], (meaning: string, random: Random) => unknown]

interface Kind {
  readonly meanings: readonly string[]
  readonly storages: readonly Storage[]
}

const integers =
  (least: bigint, most: bigint, make: (meaning: string) => unknown) =>
  (meaning: string): unknown =>
    /^-?\d+$/.test(meaning) && BigInt(meaning) >= least && BigInt(meaning) <= most ? make(meaning) : undefined

const decimals =
  (precision: number, scale: number) =>
  (meaning: string): string | undefined => {
    const [, sign, whole, fraction = ''] = /^(-?)(\d+)(?:\.(\d+))?$/.exec(meaning) ?? []
    const fits = whole && whole.length <= precision - scale && fraction.length <= scale
    return fits ? `${sign}${whole}.${fraction.padEnd(scale, '0')}` : undefined
  }

const floats =
  (lacked: readonly string[]) =>
  (meaning: string, random: Random): number | undefined =>
    lacked.includes(meaning) ? undefined : meaning === '0' ? random.pick([0, -0]) : Number(meaning)

const NO_DOUBLES = ['9007199254740993', '-9223372036854775807', '18446744073709551615', '0.10000000000000000001']
const NUMBERS: Kind = {
  meanings: [...'0 1 -1 2 -128 0.5 -0.5 0.1 4294967295 9007199254740992 NaN Infinity'.split(' '), ...NO_DOUBLES],
  storages: [
    [w.INT8, integers(-128n, 127n, Number)],
    [w.INT32, integers(-(2n ** 31n), 2n ** 31n - 1n, Number)],
    [w.UINT32, integers(0n, 2n ** 32n - 1n, Number)],
    [w.INT64, integers(-(2n ** 63n), 2n ** 63n - 1n, BigInt)],
    [w.UINT64, integers(0n, 2n ** 64n - 1n, BigInt)],
    [w.decimal(9, 2, 'INT32'), decimals(9, 2)],
    [w.decimal(18, 1, 'INT64'), decimals(18, 1)],
    [w.decimal(45, 22, 'FIXED_LEN_BYTE_ARRAY'), decimals(45, 22)],
    [w.DOUBLE, floats(NO_DOUBLES)],
    [w.FLOAT, floats([...NO_DOUBLES, '0.1', '4294967295'])],
  ],
}

const DAY = 86_400_000_000_000n
const counting = (nanos: bigint) => (meaning: string) =>
  BigInt(meaning) % nanos === 0n && BigInt(meaning) / nanos < 2n ** 63n ? BigInt(meaning) / nanos : undefined
const timestamps = (unit: 'MILLIS' | 'NANOS') =>
  w.annotated(w.INT64, { logicalType: { TIMESTAMP: { isAdjustedToUTC: false, unit: { [unit]: {} } } } })
const INSTANTS: Kind = {
  meanings: [0n, 1n, -1n, 1000n, -1_000_000n, DAY, -DAY, 19_800n * DAY, 19_800n * DAY + 1n, 2_900_000n * DAY].map(
    String,
  ),
  storages: [
    [timestamps('MILLIS'), counting(1_000_000n)],
    [w.TIMESTAMP_MICROS, counting(1000n)],
    [timestamps('NANOS'), counting(1n)],
    [w.INT96, BigInt],
    [w.DATE, meaning => (BigInt(meaning) % DAY ? undefined : new Date(Number(BigInt(meaning) / 1_000_000n)).toJSON())],
  ],
}

const TEXTS: Kind = {
  meanings: ['', 'a', 'ab', 'ba', 'a\0', 'é', '😀', '\uffff', `${'x'.repeat(70)}a`, `${'x'.repeat(70)}b`],
  storages: [
    [w.STRING, String],
    [w.BINARY, w.utf8],
    [w.fixed(2), meaning => (w.utf8(meaning).length === 2 ? w.utf8(meaning) : undefined)],
  ],
}

const itemsOf = (meaning: string, make: (text: string) => unknown): unknown[] =>
  [...meaning].map(item => (item === '_' ? null : make(item)))
const WIDTHS = [[w.INT32, Number] as const, [w.INT64, BigInt] as const]

const LISTS: Kind = {
  meanings: ['', '1', '_', '12', '21', '1_', '123'],
  storages: WIDTHS.map(([type, make]) => [w.listOf(w.optional('element', type)), meaning => itemsOf(meaning, make)]),
}

const MAPS: Kind = {
  meanings: ['', '1', '_', '12', '21', '123'],
  storages: WIDTHS.map(([type, make]) => [
    w.mapOf(w.required('key', w.STRING), w.optional('value', type)),
    (meaning, random) => {
      const entries = itemsOf(meaning, make).map((value, i) => [`k${i}`, value])
      return Object.fromEntries(random.chance(0.5) ? entries : entries.reverse())
    },
  ]),
}

const STRUCTS: Kind = {
  meanings: ['12', '21', '1_', '__'],
  storages: WIDTHS.map(([type, make], i) => [
    w.group(...(i ? ['x', 'y'] : ['y', 'x']).map(name => w.optional(name, type))),
    meaning => ({ x: itemsOf(meaning, make)[0], y: itemsOf(meaning, make)[1] }),
  ]),
}

type Meanings = (string | null)[]

/** The differences, each as its row on each side. */
function byPosition([a, b]: Meanings[][]): string[] {
  return Array.from({ length: Math.max(a.length, b.length) }, (_, i) => i)
    .filter(i => JSON.stringify(a[i]) !== JSON.stringify(b[i]))
    .map(i => JSON.stringify([a[i], b[i]]))
}

function byKey([a, b]: Meanings[][], keyCount: number): string[] {
  const left = a.map(row => JSON.stringify(row))
  const right = b
    .map(row => JSON.stringify(row))
    .filter(row => !left.includes(row) || !left.splice(left.indexOf(row), 1))
  const groups = new Map<string, Meanings[][]>()
  for (const [side, rows] of [left, right].entries())
    for (const row of rows.map(text => JSON.parse(text))) {
      const key = JSON.stringify(row.slice(0, keyCount))
      groups.set(key, groups.get(key) ?? [[], []])
      groups.get(key)?.[side].push(row)
    }
  return [...groups.values()]
    .flatMap(([x, y]) =>
      keyCount > 0 && x.length === 1 && y.length === 1
        ? [[x[0], y[0]]]
        : [...x.map(row => [row, null]), ...y.map(row => [null, row])],
    )
    .map(pair => JSON.stringify(pair))
}

it('finds the differences that the model finds', { timeout: 120_000 }, () =>
  forSeedsAsync(150, async random => {
    const mode = random.pick(['position', 'key', 'key', 'any order'])
    const keyCount = mode === 'key' ? random.between(1, 2) : 0
    const kinds = Array.from({ length: keyCount + random.between(1, 3) }, (_, i) =>
      random.pick([NUMBERS, NUMBERS, INSTANTS, TEXTS, ...(i < keyCount ? [] : [LISTS, MAPS, STRUCTS])]),
    )
    const storages = [0, 1].map(() => kinds.map(kind => random.pick(kind.storages)))
    const meaningOn = (sides: readonly number[], column: number): string | null =>
      random.pick([
        null,
        ...kinds[column].meanings.filter(text =>
          sides.every(side => storages[side][column][1](text, random) !== undefined),
        ),
      ])
    const shared = Array.from({ length: random.size(400) }, () => kinds.map((_, column) => meaningOn([0, 1], column)))
    const rate = random.pick([0, 0.003, 0.05, 0.4])
    const tables = [0, 1].map(side => {
      const rows = shared
        .filter((_, i) => !random.chance(mode === 'position' && i < shared.length - 3 ? 0 : rate))
        .map(row => row.map((meaning, column) => (random.chance(rate) ? meaningOn([side], column) : meaning)))
      return mode !== 'position' && random.chance(0.5) ? rows.reverse() : rows
    })

    const [a, b] = await Promise.all(
      tables.map(async (rows, side) => {
        // Each side names its row numbers differently, so that they are not compared.
        const fields = [
          ...storages[side].map(([type], i) => w.optional(`c${i}`, type)),
          w.required(`row${side}`, w.INT32),
        ]
        const stored = rows.map((row, position) => ({
          ...Object.fromEntries(
            row.map((text, i) => [`c${i}`, text === null ? null : storages[side][i][1](text, random)]),
          ),
          [`row${side}`]: position,
        }))
        const file = w.writeParquet(side ? fields.reverse() : fields, stored, {
          rowGroupRows: random.pick([37, 1000]),
          dictionary: random.pick([undefined, 'RLE_DICTIONARY']),
        })
        return (await open(file)).scan({ threads: 1, batchSize: random.pick([7, 150, 1000]) })
      }),
    )
    const { row } = matchSchemas([a.output.fields, b.output.fields], {})
    const found: string[] = []
    const meaningsOf = (one: Row | undefined, side: number): Meanings | undefined =>
      one && tables[side][one.rows.batch.column(`row${side}`).at(one.index) as number]
    const comparison = new RowComparison([a, b], row, (...pair) => found.push(JSON.stringify(pair.map(meaningsOf))))
    const keys = Array.from({ length: keyCount }, (_, i) => keyNamed(row, [`c${i}`]))
    for await (const _ of mode === 'position'
      ? comparison.byPosition()
      : comparison.byKey(keys, random.pick([300, 1e9])));

    if (mode === 'position') expect(found).toEqual(byPosition(tables))
    else expect(found.sort()).toEqual(byKey(tables, keyCount).sort())
    expect(comparison.counts).toEqual(tables.map(rows => rows.length))
  }),
)
