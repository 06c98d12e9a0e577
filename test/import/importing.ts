import { expect } from 'vitest'
import { withPlace } from '../../src/base/errors.js'
import { readText } from '../../src/import/dataset.js'
import type { TextFormat } from '../../src/import/formats.js'
import type { ImportOptions } from '../../src/import/options.js'
import { parseTypes } from '../../src/import/values/column-type.js'
import { count } from '../../src/index.js'
import { memorySource } from '../../src/io/byte-source.js'
import { describeType, type Field } from '../../src/schema/field.js'
import { storedFields } from '../../src/schema/stored-field.js'
import { FieldView } from '../../src/vector/column.js'
import { type FixedVector, isValid, type Vector } from '../../src/vector/vector.js'

type Content = string | Uint8Array
export type Options = Omit<ImportOptions, 'types'> & { types?: string }

function typeOf({ type, children }: Field): unknown {
  if (type.kind === 'struct') return typesOf(children)
  if (type.kind === 'list') return [typeOf(children[0])]
  return type.kind === 'timestamp' ? `timestamp ${type.unit}${type.utc ? ' UTC' : ''}` : describeType(type)
}

const typesOf = (fields: readonly Field[]) => Object.fromEntries(fields.map(field => [field.name, typeOf(field)]))

/** A date is its days, a timestamp its count, and an integer a number if that holds it. */
function valuesOf(field: Field, vector: Vector): unknown[] {
  const { kind } = field.type
  const each = (valueAt: (i: number) => unknown) =>
    Array.from({ length: vector.length }, (_, i) => (isValid(vector.validity, i) ? valueAt(i) : null))
  if (vector.kind === 'struct') {
    const rows = rowsOf(field.children, vector.children, vector.length)
    return each(i => rows[i])
  }
  if (vector.kind === 'list') {
    const items = valuesOf(field.children[0], vector.children[0])
    return each(i => items.slice(vector.offsets[i], vector.offsets[i + 1]))
  }
  const { values } = vector as FixedVector
  if (vector.kind === 'constant' || kind === 'date' || kind === 'timestamp') return each(i => values[i])
  if (kind === 'integer') return each(i => (Number.isSafeInteger(Number(values[i])) ? Number(values[i]) : values[i]))
  return new FieldView(field, {}).convert(vector, 0, vector.length)
}

function rowsOf(fields: readonly Field[], vectors: readonly Vector[], length: number): Record<string, unknown>[] {
  const columns = fields.map((field, i) => valuesOf(field, vectors[i]))
  return Array.from({ length }, (_, row) => Object.fromEntries(fields.map(({ name }, i) => [name, columns[i][row]])))
}

/** The files are named `1.csv`, `2.csv` and so on. */
export async function imported(format: TextFormat, contents: Content | Content[], { types, ...options }: Options = {}) {
  const inputs = [contents].flat().map((content, i) => ({
    source: { ...memorySource(Buffer.from(content)), name: `${i + 1}.${format}` },
    formatOf: () => format,
  }))
  const notes: string[] = []
  const table = await readText(inputs, {
    namesFlags: true,
    mergeSchema: false,
    ...options,
    types: types === undefined ? undefined : parseTypes(types),
    onNote: (reason, place) => notes.push(withPlace(reason, place)),
  })
  const fields = storedFields(table.schema)
  const rows = []
  for await (const { contents, length } of table.scan().batches())
    for (const row of rowsOf(fields, contents.vectors, length)) rows.push(row)
  // The survey's count places every offset, so each file checks it.
  expect(await table.scan().aggregate({ rows: count() })).toEqual({ rows: rows.length })
  return { types: typesOf(fields), rows, notes }
}

export const day = (iso: string): number => Date.parse(iso) / 86_400_000
export const micros = (iso: string): bigint => BigInt(Date.parse(iso)) * 1000n
