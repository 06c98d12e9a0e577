// One file as a table of groups and repeated fields, and scans of it that give parquetjs's rows.

import { invalidArgument } from '../../base/arguments.js'
import { locate } from '../../base/errors.js'
import type { ParquetFile } from '../../file/parquet-file.js'
import { Scan } from '../../scan/scan.js'
import { type DataFile, type Table, tableOfOneFile } from '../../scan/table.js'
import { type FieldNode, fieldNamed, noSuchColumn } from '../../schema/lookup.js'
import { checkPath, type Path } from '../../schema/path.js'
import { columnsOf, type StoredField, storedFields } from '../../schema/stored-field.js'
import { noNulls } from '../../vector/vector.js'
import type { ParquetRecord } from './definition.js'
import { loadBson } from './peers.js'
import { groupConverter, type Reading } from './read-values.js'
import { plainSchema } from './stored-types.js'

/** As for a scan's own rows: few enough at a time that they die young. */
const BATCH_SIZE = 8192
const ROWS_AT_A_TIME = 1024

/** A path of parquetjs has no name for the step from a repeated field to its entries. */
const entryOf = (field: StoredField): StoredField => (field.type.kind === 'list' ? field.children[0] : field)

const asNamed = (field: StoredField): FieldNode => ({ ...field, children: entryOf(field).children.map(asNamed) })

export class PlainTable {
  readonly #table: Table
  readonly #fields: readonly StoredField[]
  readonly #reading: Reading

  constructor(file: ParquetFile, reading: Reading) {
    const schema = plainSchema(file.schema)
    const fields = storedFields(schema)
    const dataFile: DataFile = { size: () => file.source.size, open: async () => file, fieldsOf: () => fields }
    this.#fields = fields
    this.#reading = reading
    this.#table = tableOfOneFile({ fields, limits: file.limits, schemaOf: () => schema }, () => dataFile)
  }

  /** The given columns in the file's order, or all of them if none is given. */
  scan(columns: readonly Path[]): Scan {
    if (!Array.isArray(columns)) throw invalidArgument('the columns', 'an array of names or paths', columns)
    const scan = Scan.of<ParquetRecord>(this.#table, { batchSize: BATCH_SIZE })
    if (columns.length === 0) return scan
    const positions = new Map(this.#fields.map((field, position) => [field.name, position]))
    const paths = columns.map(column => this.#resolve(checkPath(column)))
    return scan.select(...paths.sort(([a], [b]) => (positions.get(a) as number) - (positions.get(b) as number)))
  }

  /** `checkOpen` throws once the reader is closed. */
  async *chunksOf(scan: Scan, checkOpen: () => void): AsyncGenerator<ParquetRecord[], void, void> {
    checkOpen()
    const fields = scan.output.fields as readonly StoredField[]
    const hasBson = columnsOf(fields).some(column => column.logicalType?.type === 'BSON')
    const convert = groupConverter(fields, { ...this.#reading, bson: hasBson ? await loadBson() : undefined })
    for await (const { length, contents } of scan.batches()) {
      const rows = { kind: 'struct', ...noNulls(length), children: contents.vectors } as const
      for (let start = 0; start < length; start += ROWS_AT_A_TIME) {
        let chunk: unknown[]
        try {
          chunk = convert(rows, start, Math.min(start + ROWS_AT_A_TIME, length))
        } catch (error) {
          throw locate(error, contents.origin)
        }
        yield chunk as ParquetRecord[]
        checkOpen()
      }
    }
  }

  /** Text is one name, whatever dots it holds. */
  #resolve(path: Path): string[] {
    const names = typeof path === 'string' ? [path] : path
    let fields = this.#fields
    return names.flatMap(name => {
      const field = fieldNamed(fields, name)
      if (!field) throw noSuchColumn(this.#fields.map(asNamed), names)
      const entry = entryOf(field)
      fields = entry.children
      return entry === field ? [name] : [name, entry.name]
    })
  }
}
