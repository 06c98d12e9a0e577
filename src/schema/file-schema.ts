import { checkChoice, checkInteger, checkMethods, invalidArgument } from '../base/arguments.js'
import { CorruptFileError, InvalidArgumentError } from '../base/errors.js'
import { CONVERTED_TYPES, PHYSICAL_TYPES, REPETITIONS } from './parquet-types.js'
import { printSchema } from './print.js'
import { SchemaBuilder } from './schema-builder.js'
import { SchemaElement } from './schema-element.js'
import { buildTree, type SchemaNode, type SchemaTree } from './schema-tree.js'
import { elementsOfNode } from './to-elements.js'

/** A Parquet schema, as a tree. */
export class FileSchema {
  /** That of the root, as in `message name {…}`. */
  readonly name: string
  /** Its children are the top-level columns. */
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

  /** Builds the tree from a depth-first list. A missing repetition is REQUIRED on the root and OPTIONAL elsewhere. */
  static fromSchemaElements(elements: readonly SchemaElement[]): FileSchema {
    if (!Array.isArray(elements)) throw invalidArgument('the schema', 'an array of elements', elements)
    return new FileSchema(buildTree(Array.from(elements, checkElement), InvalidArgumentError))
  }

  /** @internal As parquet-java does, this takes the root for a group, and any other element with a type for a leaf. */
  static fromFooter(elements: readonly SchemaElement[]): FileSchema {
    return new FileSchema(buildTree(elements, CorruptFileError))
  }

  /** Starts a schema for writing. */
  static builder(name: string): SchemaBuilder {
    return new SchemaBuilder(name, FileSchema.fromSchemaElements)
  }

  /** The depth-first list that the tree was built from. */
  toSchemaElements(): SchemaElement[] {
    return elementsOfNode(this.root)
  }

  /** Parquet's `message {…}` form. */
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
