// What is written by default, in the readers that people have. Spark joins in where SPARK_PYTHON names a Python with PySpark.

import { execFileSync } from 'node:child_process'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { DuckDBInstance } from '@duckdb/node-api'
import { beforeAll, describe, expect, it } from 'vitest'
import { ParquetSchema, ParquetWriter } from '../../src/compat/parquetjs/index.js'
import { FileSchema } from '../../src/index.js'
import { write } from '../../src/write/index.js'
import { outputOf } from '../cli/marquet.js'
import { type Random, times } from '../kernels/random.js'
import { tempFolder } from '../support/temp-folder.js'
import * as w from '../support/writer/index.js'
import { type Drawn, hex, KINDS, plainFloat } from '../write/kinds.js'
import { addShape, plainOfDuckDb, type Shape } from '../write/random-file.js'
import { program } from './catalog/seaweed.js'

const folder = tempFolder()
const script = fileURLToPath(new URL('read_with.py', import.meta.url))
const pathOf = (name: string) => join(folder.path, `${name}.parquet`)

/** More than a page. */
const ROWS = 21_000
const NULL: Drawn = { value: null, plain: null }
/** Draws no NaN, which pandas takes for null. */
const ORDINARY = { chance: () => false } as unknown as Random

type Column = Pick<Shape, 'name' | 'kind'> & { children?: Column[]; at(row: number): Drawn }
const shapeOf = ({ name, kind, children = [] }: Column): Shape =>
  ({ name, kind, children: children.map(shapeOf), isRequired: name === 'key' }) as Shape
const plainsOf = (columns: Column[]) => columns.map(column => times(ROWS, row => column.at(row).plain))
const rowsOf = (columns: Column[]) =>
  times(ROWS, row => Object.fromEntries(columns.map(({ name, at }) => [name, at(row).value])))

/** `rank` is from 0 to 1. Values keep to what pandas holds: decimals as floats, and dates as nanoseconds. */
function drawn(kind: string, rank: number): Drawn {
  if (kind !== 'date') return KINDS[kind].draw(0.1 + 0.8 * rank, ORDINARY)
  const days = Math.round(rank * 30_000) - 5000
  return { value: days, plain: String(days) }
}

const rising = (kind: string, name = 'rising'): Column => ({ name, kind, at: row => drawn(kind, row / ROWS) })

/** Values that suit deltas, a dictionary, and no encoding at all. */
const spreadsOf = (kind: string): Column[] => [
  rising(kind),
  { name: 'few', kind, at: row => (row % 7 === 0 ? NULL : drawn(kind, (row % 10) / 10)) },
  { name: 'none', kind, at: () => NULL },
]

const integer = (value: number | bigint): Drawn => ({ value, plain: String(value) })
const text = (value: string): Drawn => ({ value, plain: hex(value) })
const double = (value: number): Drawn => ({ value, plain: plainFloat(value) })
const several = (parts: Drawn[]): Drawn => ({
  value: parts.map(part => part.value),
  plain: parts.map(part => part.plain),
})

const EXPORT: Column[] = [
  { name: 'id', kind: 'int64', at: integer },
  { name: 'user', kind: 'string', at: row => text(`user-${100_000 + row}`) },
  { name: 'score', kind: 'float64', at: row => double(Math.sin(row)) },
  {
    name: 'seen',
    kind: 'micros',
    at: row => ({ value: new Date(1.7e12 + 1000 * row), plain: String(1.7e15 + 1e6 * row) }),
  },
]

interface Case {
  readonly columns: Column[]
  /** By default the library does, with the columns' schema. */
  write?(path: string, rows: Record<string, unknown>[]): Promise<unknown>
}

async function writeAsParquetjs(path: string, rows: Record<string, unknown>[]): Promise<void> {
  const types = { id: 'INT64', user: 'UTF8', score: 'DOUBLE', seen: 'TIMESTAMP_MICROS' } as const
  const fields = Object.entries(types).map(([name, type]) => [name, { type, optional: name !== 'id' }])
  const writer = await ParquetWriter.openFile(new ParquetSchema(Object.fromEntries(fields)), path)
  for (const row of rows) await writer.appendRow(row)
  await writer.close()
}

const convert = (name: string, bytes: string | Uint8Array, path: string) =>
  outputOf(['convert', folder.write(name, Buffer.from(bytes)), path])

const CASES: Record<string, Case> = {
  ...Object.fromEntries(Object.keys(KINDS).map(kind => [kind, { columns: spreadsOf(kind) }])),
  list: {
    columns: [
      {
        name: 'v',
        kind: 'list',
        children: [rising('int32', 'element')],
        at: row => (row % 5 === 4 ? NULL : several(times(row % 5, i => integer(row + i)))),
      },
    ],
  },
  map: {
    columns: [
      {
        name: 'v',
        kind: 'map',
        children: [rising('string', 'key'), rising('int32', 'value')],
        at: row => several(times(1 + (row % 2), i => several([text(`k${i}`), integer(row)]))),
      },
    ],
  },
  struct: {
    columns: EXPORT.slice(1, 3),
    write: (path, rows) =>
      write(
        path,
        rows.map(outer => ({ outer })),
      ),
  },
  inferred: {
    columns: [...EXPORT.slice(1, 3), { name: 'never', kind: 'null', at: () => NULL }],
    write: (path, rows) => write(path, rows),
  },
  csv: {
    columns: EXPORT,
    write: (path, rows) =>
      convert(
        'a.csv',
        ['id,user,score,seen', ...rows.map(row => JSON.stringify(Object.values(row)).slice(1, -1))].join('\n'),
        path,
      ),
  },
  jsonl: {
    columns: EXPORT,
    write: (path, rows) => convert('a.jsonl', rows.map(row => JSON.stringify(row)).join('\n'), path),
  },
  int96: {
    columns: [{ name: 'v', kind: 'micros', at: row => ({ value: BigInt(row) * 1000n, plain: String(row) }) }],
    write: (path, rows) => convert('spark.parquet', w.writeParquet([w.optional('v', w.INT96)], rows), path),
  },
  parquetjs: { columns: EXPORT, write: writeAsParquetjs },
}

beforeAll(async () => {
  for (const [name, { columns, write: writeCase }] of Object.entries(CASES)) {
    if (writeCase) await writeCase(pathOf(name), rowsOf(columns))
    else {
      const builder = FileSchema.builder(name)
      for (const column of columns) addShape(builder, shapeOf(column))
      await write(pathOf(name), rowsOf(columns), { schema: builder.build() })
    }
  }
}, 180_000)

/** The types that a reader takes from no writer, and how it shows that. docs/concepts/writing.md lists them. */
const LACKS: Record<string, Record<string, RegExp | 'misreads'>> = {
  pyarrow: {},
  Polars: {},
  fastparquet: { float16: /halffloat/, decimalBytes: 'misreads' },
  Spark: {
    float16: /Illegal Parquet type/,
    uuid: /Illegal Parquet type/,
    localNanos: /Illegal Parquet type/,
    timeMillis: /Illegal Parquet type/,
    timeMicros: /TIME is not supported/,
    timeNanos: /Illegal Parquet type/,
  },
}

const { SPARK_PYTHON } = process.env

describe.each(Object.keys(LACKS).filter(reader => reader !== 'Spark' || SPARK_PYTHON))('%s', reader => {
  const names = Object.keys(CASES)
  let results: unknown[]
  beforeAll(() => {
    const python = reader === 'Spark' ? (SPARK_PYTHON as string) : program('python')
    const printed = execFileSync(python, [script, reader, ...names.map(pathOf)], { maxBuffer: 1 << 29, stdio: 'pipe' })
    results = JSON.parse(String(printed))
  }, 600_000)

  it.each(names.filter(name => !LACKS[reader][name]))('reads %s', name => {
    expect(results[names.indexOf(name)]).toEqual(plainsOf(CASES[name].columns))
  })

  it.each(Object.entries(LACKS[reader]))('still lacks %s', (name, sign) => {
    const result = results[names.indexOf(name)]
    if (sign === 'misreads') expect(result).not.toEqual(plainsOf(CASES[name].columns))
    else expect(result).toMatch(sign)
  })
})

it.each(Object.keys(CASES))('DuckDB reads %s', async name => {
  const instance = await DuckDBInstance.create(':memory:', { threads: '1', autoinstall_known_extensions: 'false' })
  const connection = await instance.connect()
  const selection = name === 'struct' ? '"outer".*' : '*'
  const read = (await connection.runAndReadAll(`SELECT ${selection} FROM '${pathOf(name)}'`)).getColumns()
  connection.closeSync()
  instance.closeSync()
  const { columns } = CASES[name]
  expect(read.map((values, c) => values.map(value => plainOfDuckDb(value, shapeOf(columns[c]))))).toEqual(
    plainsOf(columns),
  )
})
