import { checkChoice, checkInteger, checkMethods, refuseSurplus } from '../base/arguments.js'
import { InvalidArgumentError } from '../base/errors.js'
import type { ArrowDetails } from './arrow-details.js'
import {
  type ConvertedType,
  type LogicalType,
  PHYSICAL_TYPES,
  type PhysicalType,
  REPETITIONS,
  type Repetition,
} from './parquet-types.js'

type ElementField = Exclude<keyof SchemaElement, 'isGroup' | 'isPrimitive'>

/** Any of an element's fields. Null means the same as absent. */
export type SchemaElementInit = { readonly [Name in ElementField]?: SchemaElement[Name] | null }

/**
 * One entry of a footer's flat, depth-first schema list. A field that the footer lacks is `undefined`. The static methods make the
 * usual elements, and throw {@link InvalidArgumentError} for a missing repetition or type, a negative child count or a length below 1.
 */
export class SchemaElement {
  /** The field's name, or null where a damaged footer has none. */
  readonly name: string | null
  /** How a leaf's values are stored. A group has no type. */
  readonly type: PhysicalType | undefined
  /** The byte length of a FIXED_LEN_BYTE_ARRAY. On other types, a maximum bit length. */
  readonly typeLength: number | undefined
  /** Whether the field is required, optional or repeated. A root need not say. */
  readonly repetitionType: Repetition | undefined
  /** How many fields a group has. */
  readonly numChildren: number | undefined
  /** The legacy annotation. */
  readonly convertedType: ConvertedType | undefined
  /** The number of digits after the point in a legacy DECIMAL. */
  readonly scale: number | undefined
  /** The number of digits in a legacy DECIMAL. */
  readonly precision: number | undefined
  /** The id by which Iceberg and Delta Lake know the field. */
  readonly fieldId: number | undefined
  /** The annotation as it is stored. A `SchemaNode`'s also takes in `convertedType`. */
  readonly logicalType: LogicalType | undefined
  /** @internal A logical type from a later version of the format, as Thrift in base64. Empty for an unknown legacy one. */
  declare readonly unknownAnnotation?: string
  /** @internal What the file's `ARROW:schema` adds. */
  declare readonly arrow?: ArrowDetails

  static {
    checkMethods(SchemaElement)
  }

  /** Takes any fields as they are, such as a field id or a legacy annotation. {@link FileSchema.fromSchemaElements} checks them. */
  constructor(fields: SchemaElementInit = {}) {
    refuseSurplus('SchemaElement', arguments, 1)
    this.name = fields.name ?? null
    this.type = fields.type ?? undefined
    this.typeLength = fields.typeLength ?? undefined
    this.repetitionType = fields.repetitionType ?? undefined
    this.numChildren = fields.numChildren ?? undefined
    this.convertedType = fields.convertedType ?? undefined
    this.scale = fields.scale ?? undefined
    this.precision = fields.precision ?? undefined
    this.fieldId = fields.fieldId ?? undefined
    this.logicalType = fields.logicalType ?? undefined
    if (typeof fields.unknownAnnotation === 'string') this.unknownAnnotation = fields.unknownAnnotation
    if (fields.arrow) this.arrow = fields.arrow
    for (const key in fields) {
      if (!(key in this) && fields[key as ElementField] != null)
        throw new InvalidArgumentError(`a schema element has no "${key}"`)
    }
    Object.freeze(this)
  }

  /** Makes the first element of a list, which has no repetition. */
  static root(name: string | null, numChildren: number): SchemaElement {
    return new SchemaElement({ name, numChildren: checkInteger(`the child count of ${name}`, numChildren, 0) })
  }

  /** Makes a group, whose `numChildren` fields follow it in the list. */
  static group(
    name: string | null,
    repetition: Repetition,
    numChildren: number,
    logicalType?: LogicalType | null,
  ): SchemaElement {
    return new SchemaElement({
      ...SchemaElement.root(name, numChildren),
      repetitionType: checkRepetition(name, repetition),
      logicalType,
    })
  }

  /** Makes a leaf column. A FIXED_LEN_BYTE_ARRAY needs `fixedLengthPrimitive`. */
  static primitive(
    name: string | null,
    type: Exclude<PhysicalType, 'FIXED_LEN_BYTE_ARRAY'>,
    repetition: Repetition,
    logicalType?: LogicalType | null,
  ): SchemaElement {
    if (checkChoice(`the type of ${name}`, type, PHYSICAL_TYPES) === 'FIXED_LEN_BYTE_ARRAY') {
      throw new InvalidArgumentError(
        `${name} is a FIXED_LEN_BYTE_ARRAY, which needs a length: use fixedLengthPrimitive`,
      )
    }
    return new SchemaElement({ name, type, repetitionType: checkRepetition(name, repetition), logicalType })
  }

  /** Makes a FIXED_LEN_BYTE_ARRAY of `typeLength` bytes. */
  static fixedLengthPrimitive(
    name: string | null,
    typeLength: number,
    repetition: Repetition,
    logicalType?: LogicalType | null,
  ): SchemaElement {
    return new SchemaElement({
      name,
      type: 'FIXED_LEN_BYTE_ARRAY',
      typeLength: checkInteger(`the length of ${name}`, typeLength, 1),
      repetitionType: checkRepetition(name, repetition),
      logicalType,
    })
  }

  /** True where there is no physical type. */
  isGroup(): boolean {
    return this.type === undefined
  }

  /** True where there is a physical type. */
  isPrimitive(): boolean {
    return this.type !== undefined
  }
}

function checkRepetition(name: string | null, repetition: Repetition): Repetition {
  return checkChoice(`the repetition of ${name}`, repetition, REPETITIONS)
}
