import { readFileSync } from 'node:fs'
import { describe, expect, it } from 'vitest'
import { Schema } from '../../src/iceberg/index.js'

interface SchemaVector {
  readonly name: string
  readonly schema: object
  readonly highestFieldId: number
  readonly fields: readonly object[]
  readonly lookups: readonly { name: string; id: number | null }[]
  readonly selections: readonly { ids: number[]; fields: object[] }[]
}

const file = new URL('../../../shared/conformance/iceberg/vectors.json', import.meta.url)
const vectors: SchemaVector[] = JSON.parse(readFileSync(file, 'utf8')).schemas

describe.each(vectors)('the schema $name', vector => {
  const schema = Schema.fromJSON(vector.schema)

  it('round-trips', () => {
    expect(schema.toJSON()).toEqual(vector.schema)
    expect(Schema.parse(JSON.stringify(schema)).flat).toEqual(schema.flat)
  })

  it('indexes every field', () => {
    const fields = schema.flat.map(({ id, name, required, parent }) => ({
      id,
      name,
      required,
      parentId: schema.flat[parent]?.id ?? null,
      topAncestorId: schema.topAncestorId(id),
      structPath: schema.inStructOnly(id) ? schema.structPath(id) : null,
    }))
    expect(fields).toEqual(vector.fields)
    expect(schema.highestFieldId).toBe(vector.highestFieldId)
    for (const { id, name } of fields) expect([schema.findByName(name).id, schema.nameOf(id)]).toEqual([id, name])
  })

  it.each(vector.lookups)('looks up $name', ({ name, id }) => {
    expect(schema.hasName(name) ? schema.findByName(name).id : null).toBe(id)
  })

  it.each(vector.selections)('selects $ids', ({ ids, fields }) => {
    expect(schema.select(ids).toJSON().fields).toEqual(fields)
    expect(schema.select(ids.map(id => schema.nameOf(id))).toJSON().fields).toEqual(fields)
  })
})
