// Records, whose fields are found by Iceberg's field ids.

import { CorruptFileError } from '../../base/errors.js'
import { type Decoder, nonNull, nullable, type Reader, wrongType } from './decoders.js'
import { type AvroField, type RecordType, takesNoBytes } from './schema.js'
import { skipValue } from './skip.js'

export interface WantedField<T> {
  readonly id: number
  /** The specification's name, then any older ones. They count only for a field without an id. */
  readonly names: readonly string[]
  readonly decoder: Decoder<T>
  readonly isRequired: boolean
}

export type WantedFields<Values extends readonly unknown[]> = {
  readonly [Place in keyof Values]: WantedField<Values[Place]>
}

export function required<T>(id: number, name: string, decoder: Decoder<T>): WantedField<T> {
  return { id, names: [name], decoder: nonNull(decoder), isRequired: true }
}

/** Its value is undefined where it is null, or the schema lacks it. */
export function optional<T>(id: number, names: string | string[], decoder: Decoder<T>): WantedField<T | undefined> {
  return { id, names: [names].flat(), decoder: nullable(decoder), isRequired: false }
}

export function findField({ fields }: RecordType, { id, names }: WantedField<unknown>): AvroField | undefined {
  const matches = fields.filter(field => field.id === id)
  if (matches.length > 1) throw new CorruptFileError(`the Avro schema has two fields with the id ${id}`)
  return matches[0] ?? fields.find(field => field.id === undefined && names.includes(field.name))
}

/** Reads each chosen field to its place in an array, and passes over all others. */
export function tupleReader<T>(
  { fields }: RecordType,
  chosen: readonly (AvroField | undefined)[],
  decoderAt: (place: number) => Decoder<T>,
): Reader<T[]> {
  const places = new Map(chosen.map((field, place) => [field, place]))
  const steps = fields.flatMap(field => {
    const place = places.get(field) ?? -1
    const read = place < 0 ? undefined : decoderAt(place)(field.type, field.name)
    return read || !takesNoBytes(field.type) ? { place, read, type: field.type } : []
  })
  return cursor => {
    const values = new Array<T>(chosen.length)
    for (const { place, read, type } of steps) {
      if (read) values[place] = read(cursor)
      else skipValue(cursor, type)
    }
    return values
  }
}

/** Gives what `build` makes of the wanted fields' values. */
export function record<const Values extends readonly unknown[], T>(
  wanted: WantedFields<Values>,
  build: (...values: Values) => T,
): Decoder<T> {
  return (type, name) => {
    if (type.kind !== 'record') return wrongType(type, name)
    const chosen = wanted.map(field => findField(type, field))
    const missing = wanted.find(({ isRequired }, place) => isRequired && !chosen[place])
    if (missing) throw new CorruptFileError(`${name} lacks the field ${missing.names[0]} (id ${missing.id})`)
    const read = tupleReader(type, chosen, place => wanted[place].decoder)
    return cursor => build(...(read(cursor) as unknown as Values))
  }
}
