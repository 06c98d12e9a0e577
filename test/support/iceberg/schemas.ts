// A table's schemas and partition specs. The id of each is its position, and the last is current.

import { nextSpec, type PartitionField, type PartitionSpec } from './partitions.js'
import { allFields, type IcebergField, type IcebergType } from './types.js'

export interface SchemaJson {
  readonly type: 'struct'
  readonly 'schema-id': number
  readonly 'identifier-field-ids'?: readonly number[]
  readonly fields: readonly IcebergField[]
}

export class Schemas {
  readonly schemas: SchemaJson[] = []
  readonly specs: PartitionSpec[] = []
  /** The latest type of each field that there has ever been. */
  protected readonly types = new Map<number, IcebergType>()

  get schema(): SchemaJson {
    return this.schemas[this.schemas.length - 1]
  }

  get fields(): readonly IcebergField[] {
    return this.schema.fields
  }

  get specId(): number {
    return this.specs.length - 1
  }

  /** Returns the new schema's id. */
  setSchema(fields: readonly IcebergField[], identifierIds?: readonly number[]): number {
    for (const { id, type } of allFields(fields)) this.types.set(id, type)
    const id = this.schemas.length
    this.schemas.push({ type: 'struct', 'schema-id': id, 'identifier-field-ids': identifierIds, fields })
    return id
  }

  /** Returns the new spec's id. */
  setSpec(fields: readonly PartitionField[]): number {
    return this.specs.push(nextSpec(this.specs, fields)) - 1
  }

  typeOf(id: number): string {
    const type = this.types.get(id)
    if (typeof type !== 'string') throw new Error(`no primitive field has the id ${id}`)
    return type
  }
}
