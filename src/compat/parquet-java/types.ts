// parquet-java's accessors, over the nodes of a schema.

import {
  type ConvertedType,
  InvalidArgumentError,
  type PhysicalType,
  type SchemaNode,
  type Repetition as StoredRepetition,
} from '../../index.js'
import { formatPath, schemaText, showArgument, THRIFT_ENUMS } from '../../low-level/index.js'
import { LogicalTypeAnnotation } from './annotation.js'

type Enum<Name extends string> = { readonly [Constant in Name]: Constant }

const enumOf = <Name extends string>(names: readonly Name[]): Enum<Name> =>
  Object.freeze(Object.fromEntries(names.map(name => [name, name]))) as Enum<Name>

/** A physical type, by Java's name for it. */
export type PrimitiveTypeName = Exclude<PhysicalType, 'BYTE_ARRAY'> | 'BINARY'

export const javaNameOf = (type: PhysicalType): PrimitiveTypeName => (type === 'BYTE_ARRAY' ? 'BINARY' : type)

/** The constants of Java's enum, as strings. */
export const PrimitiveTypeName: Enum<PrimitiveTypeName> = enumOf(THRIFT_ENUMS.Type.map(javaNameOf))
/** How many values a field has: one, at most one, or any number. */
export type Repetition = StoredRepetition
/** The constants of Java's enum, as strings. */
export const Repetition: Enum<Repetition> = enumOf(THRIFT_ENUMS.FieldRepetitionType)
/** A legacy annotation. */
export type OriginalType = ConvertedType
/** The constants of Java's enum, as strings. */
export const OriginalType: Enum<OriginalType> = enumOf(THRIFT_ENUMS.ConvertedType)

/** A field of a schema, or the whole message. */
export abstract class Type {
  /** @internal */
  readonly node: SchemaNode

  /** @internal */
  constructor(node: SchemaNode) {
    this.node = node
  }

  /** Its own name, without its parents'. */
  getName(): string {
    return this.node.name
  }

  /** How many values the field has. A message counts as repeated. */
  getRepetition(): Repetition {
    return this.node.path.length === 0 ? 'REPEATED' : this.node.repetition
  }

  /** Compares with `getRepetition()`. */
  isRepetition(repetition: Repetition): boolean {
    return this.getRepetition() === repetition
  }

  /** The field id, or null if there is none. */
  getId(): { intValue(): number } | null {
    const { fieldId } = this.node.element
    return fieldId === undefined ? null : { intValue: () => fieldId }
  }

  /** What its values mean, or null if it has no annotation. */
  getLogicalTypeAnnotation(): LogicalTypeAnnotation | null {
    const { element, logicalType } = this.node
    const isEntry = element.convertedType === 'MAP_KEY_VALUE' && !element.logicalType
    return logicalType ? new LogicalTypeAnnotation(isEntry ? { type: 'MAP_KEY_VALUE' } : logicalType) : null
  }

  /** The legacy annotation, or null if there is none. */
  getOriginalType(): OriginalType | null {
    return this.getLogicalTypeAnnotation()?.toOriginalType() ?? null
  }

  /** Whether it holds values rather than other fields. */
  isPrimitive(): boolean {
    return this instanceof PrimitiveType
  }

  /** The same field as a {@link PrimitiveType}. It throws for a group. */
  asPrimitiveType(): PrimitiveType {
    if (this instanceof PrimitiveType) return this
    throw new InvalidArgumentError(`${this.label} is a group, not a primitive`)
  }

  /** The same field as a {@link GroupType}. It throws for a primitive. */
  asGroupType(): GroupType {
    if (this instanceof GroupType) return this
    throw new InvalidArgumentError(`${this.label} is a primitive, not a group`)
  }

  /** The field in Parquet's `message {…}` syntax. */
  toString(): string {
    const { node } = this
    return node.path.length === 0 ? `${schemaText(node)}\n` : schemaText(node)
  }

  /** @internal For messages. */
  get label(): string {
    return formatPath(this.node.path) || 'the message'
  }
}

/** A field that holds values rather than other fields. */
export class PrimitiveType extends Type {
  /** How its values are stored. */
  getPrimitiveTypeName(): PrimitiveTypeName {
    return javaNameOf(this.node.element.type as PhysicalType)
  }

  /** The length of a FIXED_LEN_BYTE_ARRAY, or 0 if the file gives none. */
  getTypeLength(): number {
    return this.node.element.typeLength ?? 0
  }
}

const MOST_NAMES_SHOWN = 20

/** A field that holds other fields, or the whole message. */
export class GroupType extends Type {
  readonly #fields: readonly Type[] = Object.freeze(
    this.node.children.map(child => new (child.element.isPrimitive() ? PrimitiveType : GroupType)(child)),
  )
  readonly #indexes = new Map(this.#fields.map((field, index) => [field.getName(), index]))

  /** Its fields, in order. */
  getFields(): readonly Type[] {
    return this.#fields
  }

  /** The number of its own fields, without theirs. */
  getFieldCount(): number {
    return this.#fields.length
  }

  /** Whether it has a field of exactly this name. */
  containsField(name: string): boolean {
    return this.#indexes.has(name)
  }

  /** The position of a field. It throws for an unknown name. */
  getFieldIndex(name: string): number {
    return this.#indexes.get(name) ?? this.#refuse(name)
  }

  /** The name of the field at a position. It throws if there is none. */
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
