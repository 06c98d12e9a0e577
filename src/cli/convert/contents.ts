// What a scan gives the writer. The viewer saves through this too, so it uses nothing of Node's.

import type { Scan } from '../../scan/scan.js'
import { withoutExtension } from '../../schema/arrow-details.js'
import { FileSchema } from '../../schema/file-schema.js'
import { SchemaElement } from '../../schema/schema-element.js'
import type { SchemaNode } from '../../schema/schema-tree.js'
import { storedFields } from '../../schema/stored-field.js'
import { elementsOfNode } from '../../schema/to-elements.js'
import { encodedVariants } from '../../variant/writer.js'
import { Batch, RowView } from '../../vector/batch.js'
import type { PlainObject } from '../../vector/objects.js'
import { isWideInteger } from '../../vector/wide-integers.js'
import type { Copy, WriteOptions } from '../../write/options.js'
import type { ConvertFlags } from './flags.js'
import { carriedMetadata, type InputFiles } from './metadata.js'
import { amendPandasCategoricals, withPandasCategoricals } from './pandas.js'

export interface ParquetContents {
  readonly source: Scan | AsyncIterable<PlainObject[] | Batch>
  readonly schema: FileSchema
  readonly metadata?: WriteOptions['metadata']
  readonly copy?: Copy
}

/** A node's elements, with the types that the flags give its leaves. A variant's leaves stay as they are. */
function retyped({ element, logicalType, children }: SchemaNode, flags: ConvertFlags): SchemaElement[] {
  if (flags.binaryAsString && element.type === 'BYTE_ARRAY' && !logicalType)
    return [
      new SchemaElement({
        ...element,
        logicalType: { type: 'STRING' },
        unknownAnnotation: undefined,
        arrow: element.arrow && withoutExtension(element.arrow),
      }),
    ]
  if (flags.timeAsInteger && logicalType?.type === 'TIME')
    return [new SchemaElement({ ...element, logicalType: undefined, convertedType: undefined })]
  return [
    element,
    ...children.flatMap(child => (logicalType?.type === 'VARIANT' ? elementsOfNode(child) : retyped(child, flags))),
  ]
}

/** Vectors are copied as they are stored, so a flag that changes a type has to go through values. */
async function* decodedRows(scan: Scan, schema: FileSchema): AsyncGenerator<PlainObject[]> {
  const { table, fields } = scan.output
  const { invalidText, int96Zone } = table.values
  // A wide integer's vectors are not those of the INT64 that the schema shows.
  const read = storedFields(schema).map((field, i) => (isWideInteger(fields[i].type) ? fields[i] : field))
  const view = new RowView(read, {
    map: 'entries',
    invalidText,
    int96Zone,
    variants: encodedVariants(),
  })
  for await (const { length, contents } of scan.batches())
    yield new Batch(view, { length, vectors: contents.vectors }, contents.origin).toRows()
}

export function contentsOf(scan: Scan, flags: ConvertFlags): ParquetContents {
  const isRetyped = flags.binaryAsString || flags.timeAsInteger
  const schema = isRetyped ? FileSchema.fromFooter(retyped(scan.schema.root, flags)) : scan.schema
  return { schema, source: isRetyped || flags.replaceInvalidText ? decodedRows(scan, schema) : scan }
}

/** The contents, with what stays true of the metadata of the `input`, if that is files. A folder has `partitionKeys`. */
export async function copyOf(
  input: InputFiles | undefined,
  scan: Scan,
  flags: ConvertFlags,
  partitionKeys?: (schema: FileSchema) => readonly string[] | undefined,
): Promise<ParquetContents> {
  const { source, schema } = contentsOf(scan, flags)
  const keys = partitionKeys?.(schema)
  const metadata = input && (await carriedMetadata(input, scan, schema, flags, keys))
  return {
    source,
    schema: metadata?.pandas ? withPandasCategoricals(schema, metadata.pandas) : schema,
    metadata,
    copy: { scan, amend: amendPandasCategoricals },
  }
}
