import { CorruptFileError } from '../../base/errors.js'
import { type Decoder, nullable, type Scalar, SLOT_BYTES, scalar, weighing, wrongType } from '../avro/decoders.js'
import { tupleReader } from '../avro/record.js'
import type { AvroField } from '../avro/schema.js'

/** An Avro `long` is a `bigint`; `int`, `float` and `double` are numbers; `bytes` and `fixed` are bytes. */
export type PartitionValue = Scalar | null

/** Early version 1 writers numbered the fields of every spec from here, whatever ids the table gave them later. */
const FIRST_ASSIGNED_ID = 1000

const partitionValue: Decoder<PartitionValue> = (type, name) => {
  const read = nullable(scalar)(type, `the partition field ${name}`)
  return cursor => read(cursor) ?? null
}

function matchFields(fields: readonly AvroField[], ids: readonly number[], isVersion1: boolean): readonly AvroField[] {
  if (new Set(ids).size < ids.length) throw new CorruptFileError('the partition spec has two fields with one id')
  const firstById = new Map(fields.toReversed().map(field => [field.id, field]))
  const byId = ids.map(id => firstById.get(id))
  if (byId.every(field => field !== undefined)) return byId
  const lacksIds = fields.every(({ id }, i) => id === undefined || id === ids[i])
  const hasAssignedIds = isVersion1 && fields.every(({ id }, i) => id === FIRST_ASSIGNED_ID + i)
  if (fields.length === ids.length && (lacksIds || hasAssignedIds)) return fields
  throw new CorruptFileError(`the manifest lacks the partition field with the id ${ids[byId.indexOf(undefined)]}`)
}

/** Gives a file's partition values in the order of `ids`. */
export function partitionTuple(ids: readonly number[], isVersion1: boolean): Decoder<PartitionValue[]> {
  return weighing(ids.length * SLOT_BYTES, (type, name) =>
    type.kind === 'record'
      ? tupleReader(type, matchFields(type.fields, ids, isVersion1), () => partitionValue)
      : wrongType(type, name),
  )
}
