import { withPlace } from '../../src/base/errors.js'
import { type ImportOptions, importText, parseTypes, type TextFormat } from '../../src/import/index.js'
import { memorySource } from '../../src/io/byte-source.js'
import { describeType, type Field } from '../../src/schema/field.js'
import { storedFields } from '../../src/schema/stored-field.js'

type Content = string | Uint8Array
export type Options = Omit<ImportOptions, 'types'> & { types?: string }

function typeOf({ type, children }: Field): unknown {
  if (type.kind === 'struct') return typesOf(children)
  if (type.kind === 'list') return [typeOf(children[0])]
  return type.kind === 'timestamp' ? `timestamp ${type.unit}${type.utc ? ' UTC' : ''}` : describeType(type)
}

const typesOf = (fields: readonly Field[]) => Object.fromEntries(fields.map(field => [field.name, typeOf(field)]))

/** The files are named `1.csv`, `2.csv` and so on. */
export async function imported(format: TextFormat, contents: Content | Content[], { types, ...options }: Options = {}) {
  const inputs = [contents].flat().map((content, i) => ({
    name: `${i + 1}.${format}`,
    format,
    source: memorySource(Buffer.from(content)),
  }))
  const notes: string[] = []
  const table = await importText(inputs, {
    ...options,
    types: types === undefined ? undefined : parseTypes(types),
    onNote: (reason, place) => notes.push(withPlace(reason, place)),
  })
  const rows = []
  for await (const some of table.rows()) for (const row of some) rows.push(row)
  return { types: typesOf(storedFields(table.schema)), rows, notes }
}

export const day = (iso: string): number => Date.parse(iso) / 86_400_000
export const micros = (iso: string): bigint => BigInt(Date.parse(iso)) * 1000n
