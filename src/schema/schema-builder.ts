import { checkMethods, invalidArgument } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import { checkWritable } from './check-writable.js'
import type { FileSchema } from './file-schema.js'
import type { LogicalType, PhysicalType, Repetition } from './parquet-types.js'
import { SchemaElement } from './schema-element.js'

type AddFields = (fields: GroupBuilder) => unknown

/** Adds fields to a group, in order. */
export class GroupBuilder {
  /** Each field's elements, depth first. */
  readonly #fields: SchemaElement[][] = []

  static {
    checkMethods(GroupBuilder)
  }

  /** Adds a leaf column. */
  primitive(
    name: string,
    type: Exclude<PhysicalType, 'FIXED_LEN_BYTE_ARRAY'>,
    repetition: Repetition,
    logicalType?: LogicalType,
  ): this {
    return this.add(SchemaElement.primitive(name, type, repetition, logicalType))
  }

  /** Adds a FIXED_LEN_BYTE_ARRAY of `typeLength` bytes. */
  fixedLengthPrimitive(name: string, typeLength: number, repetition: Repetition, logicalType?: LogicalType): this {
    return this.add(SchemaElement.fixedLengthPrimitive(name, typeLength, repetition, logicalType))
  }

  /** Adds a group, whose fields `addFields` adds. */
  struct(name: string, repetition: Repetition, addFields: AddFields): this {
    return this.add(SchemaElement.group(name, repetition, 0), addFields)
  }

  /** A list in the standard three levels. `addElement` adds one field, which is stored under the name `element`. */
  list(name: string, repetition: Repetition, addElement: AddFields): this {
    return this.add(SchemaElement.group(name, repetition, 1, { type: 'LIST' }), list =>
      list.struct('list', 'REPEATED', entry => entry.#addAs(['element'], `list ${name}`, addElement)),
    )
  }

  /** A map in the standard three levels. `addEntry` adds two fields, stored under the names `key` and `value`. */
  map(name: string, repetition: Repetition, addEntry: AddFields): this {
    return this.add(SchemaElement.group(name, repetition, 1, { type: 'MAP' }), map =>
      map.struct('key_value', 'REPEATED', entry => entry.#addAs(['key', 'value'], `map ${name}`, addEntry)),
    )
  }

  /** Adds any element: the way to field ids and legacy annotations. A group's children come from `addFields`. */
  add(element: SchemaElement, addFields?: AddFields): this {
    if (!(element instanceof SchemaElement)) throw invalidArgument('a field', 'a SchemaElement', element)
    if (element.isPrimitive() && addFields === undefined) this.#fields.push([element])
    else this.#fields.push(new GroupBuilder().#fill(element.name, addFields).under(element))
    return this
  }

  /** @internal */
  protected under(group: SchemaElement): SchemaElement[] {
    return [new SchemaElement({ ...group, numChildren: this.#fields.length }), ...this.#fields.flat()]
  }

  #fill(name: string | null, addFields: AddFields | undefined): this {
    if (typeof addFields !== 'function') throw invalidArgument(`the fields of ${name}`, 'a function', addFields)
    addFields(this)
    return this
  }

  #addAs(names: readonly string[], label: string, addFields: AddFields): void {
    const fields = this.#fill(label, addFields).#fields
    if (fields.length !== names.length) {
      throw new InvalidArgumentError(`${label} takes exactly its ${names.join(' and ')}, not ${fields.length} fields`)
    }
    for (const [index, elements] of fields.entries()) {
      elements[0] = new SchemaElement({ ...elements[0], name: names[index] })
    }
  }
}

/** Adds top-level columns, then builds the schema. */
export class SchemaBuilder extends GroupBuilder {
  readonly #name: string
  readonly #assemble: (elements: readonly SchemaElement[]) => FileSchema

  static {
    checkMethods(SchemaBuilder)
  }

  /** @internal */
  constructor(name: string, assemble: (elements: readonly SchemaElement[]) => FileSchema) {
    super()
    this.#name = name
    this.#assemble = assemble
  }

  /** Throws `InvalidArgumentError` for a schema that the specification does not let a writer produce. */
  build(): FileSchema {
    const schema = this.#assemble(this.under(SchemaElement.group(this.#name, 'REQUIRED', 0)))
    checkWritable(schema.root)
    return schema
  }
}
