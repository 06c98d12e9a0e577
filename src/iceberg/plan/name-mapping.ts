// Gives ids to the columns of imported files, which have none.

import { CorruptFileError, messageOf } from '../../base/errors.js'

export const NAME_MAPPING_PROPERTY = 'schema.name-mapping.default'

export interface MappedName {
  readonly id: number | undefined
  readonly fields: NameMapping
}

/** For the fields of one struct, list or map. */
export type NameMapping = ReadonlyMap<string, MappedName>

function mappingOf(json: unknown): NameMapping {
  if (!Array.isArray(json)) throw new TypeError('it is not a list of fields')
  return new Map(
    json.flatMap(field => {
      const { names = [], 'field-id': id, fields } = field
      if (!Array.isArray(names) || !Number.isInteger(id ?? 0)) throw new TypeError('a field has no proper names or id')
      const mapped: MappedName = { id: id ?? undefined, fields: mappingOf(fields ?? []) }
      return names.map((name): [string, MappedName] => [name, mapped])
    }),
  )
}

/** The ids that some name leads to. */
export function idsIn(mapping: NameMapping): (number | undefined)[] {
  return [...mapping.values()].flatMap(({ id, fields }) => [id, ...idsIn(fields)])
}

export function parseNameMapping(text: string): NameMapping {
  try {
    return mappingOf(JSON.parse(text))
  } catch (cause) {
    throw new CorruptFileError(`the table's ${NAME_MAPPING_PROPERTY} is damaged: ${messageOf(cause)}`, { cause })
  }
}
