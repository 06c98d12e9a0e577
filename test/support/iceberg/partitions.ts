// Partition specs. The builder applies no transform: tests give each file's partition values themselves.

export interface PartitionField {
  readonly 'source-id': number
  readonly transform: string
  /** By default, that of an earlier field with the same source and transform, or else the next from 1000. */
  readonly 'field-id'?: number
  readonly name?: string
}

export interface PartitionSpec {
  readonly 'spec-id': number
  readonly fields: readonly Required<PartitionField>[]
}

export function partitionField(sourceId: number, transform: string, more?: Partial<PartitionField>): PartitionField {
  return { 'source-id': sourceId, transform, ...more }
}

export function lastPartitionId(specs: readonly PartitionSpec[]): number {
  return Math.max(999, ...specs.flatMap(({ fields }) => fields.map(field => field['field-id'])))
}

export function nextSpec(earlier: readonly PartitionSpec[], fields: readonly PartitionField[]): PartitionSpec {
  const known = earlier.flatMap(spec => spec.fields)
  let lastId = lastPartitionId(earlier)
  return {
    'spec-id': earlier.length,
    fields: fields.map(field => {
      const same = known.find(each => each['source-id'] === field['source-id'] && each.transform === field.transform)
      const id = field['field-id'] ?? same?.['field-id'] ?? ++lastId
      return { ...field, 'field-id': id, name: field.name ?? `part_${id}` }
    }),
  }
}

/** A transform that is not in the specification gives ints. */
export function resultTypeOf(transform: string, sourceType: string): string {
  if (/^(identity|void|truncate\[\d+\])$/.test(transform)) return sourceType
  return transform === 'day' ? 'date' : 'int'
}
