// Gives ids to the columns of imported files, which have none.

import { CorruptFileError, messageOf } from '../../base/errors.js'
import type { Schema } from '../schema/schema.js'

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

const namesById = new WeakMap<NameMapping, Map<number | undefined, string[]>>()

export function namesMappedTo(id: number | undefined, mapping: NameMapping): readonly string[] {
  let index = namesById.get(mapping)
  if (!index) {
    index = new Map()
    for (const [name, mapped] of mapping) index.get(mapped.id)?.push(name) ?? index.set(mapped.id, [name])
    namesById.set(mapping, index)
  }
  return index.get(id) ?? []
}

/** The fields that have ever shared a name with another, and so may have changed hands in a file without ids. */
export function contestedIds(mapping: NameMapping, schemas: readonly Schema[]): Set<number | undefined> {
  const holders = new Map<string, Set<number | undefined>>()
  function note(parentId: number | undefined, name: string, id: number | undefined): void {
    const key = `${parentId} ${name.toLowerCase()}`
    holders.set(key, (holders.get(key) ?? new Set<number | undefined>()).add(id))
  }
  function noteMapped(names: NameMapping, parentId: number | undefined): void {
    for (const [name, { id, fields }] of names) {
      note(parentId, name, id)
      noteMapped(fields, id)
    }
  }
  noteMapped(mapping, undefined)
  for (const { flat } of schemas) {
    for (const { id, name, parent } of flat) {
      note(flat[parent]?.id, parent < 0 ? name : name.slice(flat[parent].name.length + 1), id)
    }
  }
  return new Set([...holders.values()].flatMap(ids => (ids.size > 1 ? [...ids] : [])))
}

export function parseNameMapping(text: string): NameMapping {
  try {
    return mappingOf(JSON.parse(text))
  } catch (cause) {
    throw new CorruptFileError(`the table's ${NAME_MAPPING_PROPERTY} is damaged: ${messageOf(cause)}`, { cause })
  }
}
