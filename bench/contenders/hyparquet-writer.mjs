import { fileWriter, parquetWriteRows } from 'hyparquet-writer'
import { assess, objectsOf, outputOf } from '../written.mjs'

const elementOf = ({ name, type, repetitionType, numChildren, convertedType, scale, precision }) => ({
  name,
  type,
  repetition_type: repetitionType,
  num_children: numChildren,
  converted_type: convertedType,
  scale,
  precision,
})

export async function writeRows(workload, digest) {
  const { rows, schema } = await objectsOf(workload)
  const path = outputOf('hyparquet-writer', 'snappy')
  const columns = schema.leaves.map(({ name }) => ({ name }))
  await parquetWriteRows({ writer: fileWriter(path), rows, columns, schema: schema.toSchemaElements().map(elementOf) })
  return assess(path, digest)
}
