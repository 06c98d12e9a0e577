// The part of a ParquetWriter that needs Marquet's writer, and so is loaded only when one is opened.

import { DIALECT, locate } from '../../low-level/index.js'
import { createWriter, type Target, type Writer } from '../../write/index.js'
import type { ParquetRecord } from './definition.js'
import { loadBson } from './runtime.js'
import type { ParquetSchema } from './schema.js'
import { mayOverwrite, type WriterOptions, writeOptionsOf } from './write-options.js'
import { groupAcceptor } from './write-rows.js'
import { fileSchemaOf, withContainers } from './write-schema.js'

export interface Output {
  readonly writer: Writer
  readonly rowGroupRows: number
  /** Throws for a row that does not fit the schema. */
  accept(row: unknown, position: number): ParquetRecord
}

export async function openOutput(schema: ParquetSchema, target: Target, options: WriterOptions): Promise<Output> {
  const fileSchema = fileSchemaOf(schema)
  const hasBson = fileSchema.leaves.some(leaf => leaf.logicalType?.type === 'BSON')
  const acceptRow = groupAcceptor(fileSchema.root, hasBson ? await loadBson() : undefined)
  const writeOptions = writeOptionsOf(schema, options)
  const isPath = typeof target === 'string' || target instanceof URL
  const overwrite = !isPath || mayOverwrite(options)
  const writer = await createWriter<ParquetRecord>(target, {
    ...writeOptions,
    schema: fileSchema,
    overwrite,
    [DIALECT]: {
      pageVersion: options.useDataPageV2 === false ? 1 : 2,
      annotate: elements => withContainers(schema, elements),
    },
  })
  return {
    writer,
    rowGroupRows: writeOptions.rowGroupRows as number,
    accept(row, position) {
      try {
        return acceptRow(row) as ParquetRecord
      } catch (error) {
        throw locate(error, { row: position })
      }
    },
  }
}
