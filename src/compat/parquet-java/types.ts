// parquet-java's accessors, over the nodes of a schema.

import { showArgument } from '../../base/arguments.js'
import { InvalidArgumentError } from '../../base/errors.js'
import { CONVERTED_TYPES, type ConvertedType, PHYSICAL_TYPES, REPETITIONS } from '../../schema/parquet-types.js'
import { formatPath } from '../../schema/path.js'
import { printNode, printSchema } from '../../schema/print.js'
import type { SchemaNode } from '../../schema/schema-tree.js'
import { LogicalTypeAnnotation } from './annotation.js'

type Enum<Name extends string> = { readonly [Constant in Name]: Constant }

const enumOf = <Name extends string>(names: readonly Name[]): Enum<Name> =>
  Object.freeze(Object.fromEntries(names.map(name => [name, name]))) as Enum<Name>

export type PrimitiveTypeName = Exclude<(typeof PHYSICAL_TYPES)[number], 'BYTE_ARRAY'> | 'BINARY'

export const javaNameOf = (type: (typeof PHYSICAL_TYPES)[number]): PrimitiveTypeName =>
  type === 'BYTE_ARRAY' ? 'BINARY' : type

export const PrimitiveTypeName: Enum<PrimitiveTypeName> = enumOf(PHYSICAL_TYPES.map(javaNameOf))
export type Repetition = (typeof REPETITIONS)[number]
export const Repetition: Enum<Repetition> = enumOf(REPETITIONS)
export type OriginalType = ConvertedType
export const OriginalType: Enum<OriginalType> = enumOf(CONVERTED_TYPES)

export abstract class Type {
  /** @internal */
  readonly node: SchemaNode

  /** @internal */
  constructor(node: SchemaNode) {
    this.node = node
  }

  getName(): string {
    return this.node.name
  }

  /** A message counts as repeated. */
  getRepetition(): Repetition {
    return this.node.path.length === 0 ? 'REPEATED' : this.node.repetition
  }

  isRepetition(repetition: Repetition): boolean {
    return this.getRepetition() === repetition
  }

  getId(): { intValue(): number } | null {
    const { fieldId } = this.node.element
    return fieldId === undefined ? null : { intValue: () => fieldId }
  }

  getLogicalTypeAnnotation(): LogicalTypeAnnotation | null {
    const { element, logicalType } = this.node
    const isEntry = element.convertedType === 'MAP_KEY_VALUE' && !element.logicalType
    return logicalType ? new LogicalTypeAnnotation(isEntry ? { type: 'MAP_KEY_VALUE' } : logicalType) : null
  }

  getOriginalType(): OriginalType | null {
    return this.getLogicalTypeAnnotation()?.toOriginalType() ?? null
  }

  isPrimitive(): boolean {
    return this instanceof PrimitiveType
  }

  asPrimitiveType(): PrimitiveType {
    if (this instanceof PrimitiveType) return this
    throw new InvalidArgumentError(`${this.label} is a group, not a primitive`)
  }

  asGroupType(): GroupType {
    if (this instanceof GroupType) return this
    throw new InvalidArgumentError(`${this.label} is a primitive, not a group`)
  }

  toString(): string {
    const { node } = this
    return node.path.length === 0 ? `${printSchema(node)}\n` : printNode(node, '').replace(/;?\n$/, '')
  }

  /** @internal For messages. */
  get label(): string {
    return formatPath(this.node.path) || 'the message'
  }
}

export class PrimitiveType extends Type {
  getPrimitiveTypeName(): PrimitiveTypeName {
    return javaNameOf(this.node.element.type as (typeof PHYSICAL_TYPES)[number])
  }

  getTypeLength(): number {
    return this.node.element.typeLength ?? 0
  }
}

const MOST_NAMES_SHOWN = 20

export class GroupType extends Type {
  readonly #fields: readonly Type[] = Object.freeze(
    this.node.children.map(child => new (child.element.isPrimitive() ? PrimitiveType : GroupType)(child)),
  )
  readonly #indexes = new Map(this.#fields.map((field, index) => [field.getName(), index]))

  getFields(): readonly Type[] {
    return this.#fields
  }

  getFieldCount(): number {
    return this.#fields.length
  }

  containsField(name: string): boolean {
    return this.#indexes.has(name)
  }

  getFieldIndex(name: string): number {
    return this.#indexes.get(name) ?? this.#refuse(name)
  }

  getFieldName(index: number): string {
    return this.getType(index).getName()
  }

  /** A field by its name or position. Further names lead down from it. */
  getType(field: string | number, ...path: string[]): Type {
    const type = this.#fields[this.indexOf(field)]
    return path.length === 0 ? type : type.asGroupType().getType(path[0], ...path.slice(1))
  }

  /** @internal */
  indexOf(field: string | number): number {
    if (typeof field !== 'number') return this.getFieldIndex(field)
    return this.#fields[field] ? field : this.#refuse(field)
  }

  #refuse(field: unknown): never {
    const names = this.#fields.map(type => type.getName())
    const listed = names.slice(0, MOST_NAMES_SHOWN).join(', ') + (names.length > MOST_NAMES_SHOWN ? ', …' : '')
    throw new InvalidArgumentError(`${this.label} has no field ${showArgument(field)}; it has ${listed || 'none'}`)
  }
}
