import { checkChoice, checkInteger, checkMethods, invalidArgument } from '../base/arguments.js'
import { CorruptFileError, InvalidArgumentError } from '../base/errors.js'
import { checkWritable } from './check-writable.js'
import type { Field } from './field.js'
import {
  CONVERTED_TYPES,
  type LogicalType,
  PHYSICAL_TYPES,
  type PhysicalType,
  REPETITIONS,
  type Repetition,
} from './parquet-types.js'
import { printSchema } from './print.js'
import { SchemaElement } from './schema-element.js'
import { buildTree, type SchemaNode, type SchemaTree } from './schema-tree.js'
import type { StoredField } from './stored-field.js'
import { elementsOfField, elementsOfNode } from './to-elements.js'

/** A Parquet schema as a tree. A footer stores it as a flat list of {@link SchemaElement}s. It may be 1,000 levels deep. */
export class FileSchema {
  /** The name of the root, as in `message name {…}`. */
  readonly name: string
  /** The root node, whose children are the top-level columns. */
  readonly root: SchemaNode
  /** The primitive nodes, in the order of a row group's column chunks. */
  readonly leaves: readonly SchemaNode[]

  static {
    checkMethods(FileSchema)
  }

  private constructor({ root, leaves }: SchemaTree) {
    this.name = root.name
    this.root = root
    this.leaves = leaves
  }

  /** Checks a depth-first list as a whole, and builds its tree. A missing repetition is REQUIRED on the root and OPTIONAL elsewhere. */
  static fromSchemaElements(elements: readonly SchemaElement[]): FileSchema {
    if (!Array.isArray(elements)) throw invalidArgument('the schema', 'an array of elements', elements)
    return new FileSchema(buildTree(Array.from(elements, checkElement), InvalidArgumentError))
  }

  /** @internal As parquet-java does, this takes the root for a group, and any other element with a type for a leaf. */
  static fromFooter(elements: readonly SchemaElement[]): FileSchema {
    return new FileSchema(buildTree(elements, CorruptFileError))
  }

  /** Starts a schema for the writer. Add its columns in order, and then call `build()`. */
  static builder(name: string): SchemaBuilder {
    return new SchemaBuilder(name)
  }

  /** The depth-first list that the tree was built from. */
  toSchemaElements(): SchemaElement[] {
    return elementsOfNode(this.root)
  }

  /** Prints the schema in Parquet's `message {…}` form. */
  toString(): string {
    return printSchema(this.root)
  }
}

function checkElement(given: SchemaElement, index: number): SchemaElement {
  if (typeof given !== 'object' || given === null) throw invalidArgument(`element ${index}`, 'a SchemaElement', given)
  const element = given instanceof SchemaElement ? given : new SchemaElement(given)
  const { name, type, repetitionType, convertedType, numChildren } = element
  const label = `element ${index} (${name})`
  if (name !== null && typeof name !== 'string') throw invalidArgument(`the name of element ${index}`, 'text', name)
  if (type !== undefined) checkChoice(`the type of ${label}`, type, PHYSICAL_TYPES)
  if (repetitionType !== undefined) checkChoice(`the repetition of ${label}`, repetitionType, REPETITIONS)
  if (convertedType !== undefined) checkChoice(`the converted type of ${label}`, convertedType, CONVERTED_TYPES)
  if (numChildren !== undefined) checkInteger(`the child count of ${label}`, numChildren, 0)
  if (type !== undefined && index === 0) throw new InvalidArgumentError(`the root must be a group, not ${type}`)
  if (type !== undefined && numChildren) throw new InvalidArgumentError(`${label} has both a type and children`)
  return element
}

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

  /** Adds a list in the standard three levels. `addElement` adds one field, which is stored under the name `element`. */
  list(name: string, repetition: Repetition, addElement: AddFields): this {
    return this.add(SchemaElement.group(name, repetition, 1, { type: 'LIST' }), list =>
      list.struct('list', 'REPEATED', entry => entry.#addAs(['element'], `list ${name}`, addElement)),
    )
  }

  /** Adds a map in the standard three levels. `addEntry` adds two fields, stored under the names `key` and `value`. */
  map(name: string, repetition: Repetition, addEntry: AddFields): this {
    return this.add(SchemaElement.group(name, repetition, 1, { type: 'MAP' }), map =>
      map.struct('key_value', 'REPEATED', entry => entry.#addAs(['key', 'value'], `map ${name}`, addEntry)),
    )
  }

  /** Adds any element, which is how to give a field id or a legacy annotation. A group's children come from `addFields`. */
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

  static {
    checkMethods(SchemaBuilder)
  }

  /** @internal */
  constructor(name: string) {
    super()
    this.#name = name
  }

  /** Gives the schema. Throws {@link InvalidArgumentError} if the specification does not let a writer produce it. */
  build(): FileSchema {
    const schema = FileSchema.fromSchemaElements(this.under(SchemaElement.group(this.#name, 'REQUIRED', 0)))
    checkWritable(schema.root)
    return schema
  }
}

/**
 * The schema of fields, which may be pruned. One that is among the `stored` fields of `origin` keeps the elements that it
 * has there, legacy shapes included.
 */
export function schemaOfFields(fields: readonly Field[], origin: FileSchema, stored: readonly Field[]): FileSchema {
  if (fields.length === stored.length && fields.every((field, i) => field === stored[i])) return origin
  const { root } = origin
  const nodes = new Map(stored.map((field, i) => [field, root.children[i]]))
  const elements = fields.flatMap(field => {
    const node = nodes.get(field)
    return node?.name === field.name ? elementsOfNode(node) : elementsOfField(field as StoredField)
  })
  return FileSchema.fromFooter([new SchemaElement({ ...root.element, numChildren: fields.length }), ...elements])
}
