// What a scan gives the writer.

import { FileSchema, type Scan, SchemaElement, type SchemaNode } from '../../index.js'
import { storedFields } from '../../schema/stored-field.js'
import { encodedVariants } from '../../variant/encoded.js'
import { Batch, RowView } from '../../vector/batch.js'
import type { PlainObject } from '../../vector/objects.js'
import type { WriteOptions } from '../../write/options.js'
import type { ConvertFlags } from './flags.js'

export interface ParquetContents {
  readonly source: Scan | AsyncIterable<PlainObject[]>
  readonly schema: FileSchema
  readonly metadata?: WriteOptions['metadata']
}

function plainBinaries({ element, logicalType, children }: SchemaNode): SchemaElement[] {
  if (logicalType?.type === 'VARIANT') return []
  return element.type === 'BYTE_ARRAY' && !logicalType ? [element] : children.flatMap(plainBinaries)
}

function withBinaryAsString(schema: FileSchema): FileSchema {
  const elements = new Set(plainBinaries(schema.root))
  return FileSchema.fromFooter(
    schema
      .toSchemaElements()
      .map(element =>
        elements.has(element) ? new SchemaElement({ ...element, logicalType: { type: 'STRING' } }) : element,
      ),
  )
}

/** Vectors are copied as they are stored, so a flag that changes text has to go through values. */
async function* decodedRows(scan: Scan, schema: FileSchema): AsyncGenerator<PlainObject[]> {
  const { invalidText, int96Zone } = scan.output.table.values
  const view = new RowView(storedFields(schema), {
    map: 'entries',
    invalidText,
    int96Zone,
    variants: encodedVariants(),
  })
  for await (const { length, contents } of scan.batches())
    yield new Batch(view, { length, vectors: contents.vectors }, contents.origin).toRows()
}

export function contentsOf(scan: Scan, { binaryAsString, replaceInvalidText }: ConvertFlags): ParquetContents {
  const schema = binaryAsString ? withBinaryAsString(scan.schema) : scan.schema
  return { schema, source: binaryAsString || replaceInvalidText ? decodedRows(scan, schema) : scan }
}
