// One file as a table of groups and repeated fields, and scans of it that give rows in the caller's shape.

import { invalidArgument } from '../base/arguments.js'
import { locate } from '../base/errors.js'
import type { ParquetFile } from '../file/parquet-file.js'
import { Scan } from '../scan/scan.js'
import { type DataFile, type Table, tableOfOneFile } from '../scan/table.js'
import type { FileSchema } from '../schema/file-schema.js'
import { type FieldNode, fieldNamed, noSuchColumn } from '../schema/lookup.js'
import type { LogicalType } from '../schema/parquet-types.js'
import { checkPath, type Path } from '../schema/path.js'
import { columnsOf, type StoredField, storedFields } from '../schema/stored-field.js'
import type { PlainObject } from '../vector/objects.js'
import { noNulls } from '../vector/vector.js'
import { groupConverter, type RowShape } from './row-shape.js'

/** Rows are made a few at a time, so that they are garbage before the collector promotes them. */
const BATCH_SIZE = 8192
const ROWS_AT_A_TIME = 1024

/** Paths here have no name for the step from a repeated field to its entries. */
const entryOf = (field: StoredField): StoredField => (field.type.kind === 'list' ? field.children[0] : field)

const asNamed = (field: StoredField): FieldNode => ({ ...field, children: entryOf(field).children.map(asNamed) })

export class PlainTable {
  readonly #table: Table
  readonly #fields: readonly StoredField[]

  /** `schema` is the file's own, without the annotations that are to be ignored. */
  constructor(file: ParquetFile, schema: FileSchema) {
    const fields = storedFields(schema)
    const dataFile: DataFile = { size: () => file.source.size, open: async () => file, fieldsOf: () => fields }
    this.#fields = fields
    this.#table = tableOfOneFile({ fields, limits: file.limits, schemaOf: () => schema }, () => dataFile)
  }

  /** The given columns in the file's order, or all of them if none is given. */
  scan(columns: readonly Path[]): Scan {
    if (!Array.isArray(columns)) throw invalidArgument('the columns', 'an array of names or paths', columns)
    const scan = Scan.of<PlainObject>(this.#table, { batchSize: BATCH_SIZE })
    if (columns.length === 0) return scan
    const positions = new Map(this.#fields.map((field, position) => [field.name, position]))
    const paths = columns.map(column => this.#resolve(checkPath(column)))
    return scan.select(...paths.sort(([a], [b]) => (positions.get(a) as number) - (positions.get(b) as number)))
  }

  /** Whether the scan reads a column with this annotation. */
  reads(scan: Scan, type: LogicalType['type']): boolean {
    return columnsOf(scan.output.fields as readonly StoredField[]).some(column => column.logicalType?.type === type)
  }

  async *chunksOf(scan: Scan, shape: RowShape): AsyncGenerator<PlainObject[], void, void> {
    const convert = groupConverter(scan.output.fields as readonly StoredField[], shape)
    for await (const { length, contents } of scan.batches()) {
      const rows = { kind: 'struct', ...noNulls(length), children: contents.vectors } as const
      for (let start = 0; start < length; start += ROWS_AT_A_TIME) {
        let chunk: unknown[]
        try {
          chunk = convert(rows, start, Math.min(start + ROWS_AT_A_TIME, length))
        } catch (error) {
          throw locate(error, contents.origin)
        }
        yield chunk as PlainObject[]
      }
    }
  }

  /** The path as a scan takes it. A string is one name, even if it holds dots. */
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
