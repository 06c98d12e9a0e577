import { type ConvertedType, InvalidArgumentError, type LogicalType } from '../../index.js'
import { schemaText, THRIFT_ENUMS, type TimeUnit } from '../../low-level/index.js'

type Annotation = LogicalType | { readonly type: 'MAP_KEY_VALUE' }

function legacyName(annotation: Annotation): string {
  if ('unit' in annotation) return `${annotation.type}_${annotation.unit}`
  if (annotation.type === 'INTEGER') return `${annotation.isSigned ? '' : 'U'}INT_${annotation.bitWidth}`
  return annotation.type === 'STRING' ? 'UTF8' : annotation.type
}

/**
 * What a field's stored values mean. One class stands for Java's many, so test `type` where Java tests `instanceof`.
 */
export class LogicalTypeAnnotation {
  /** Says which getters apply. The others throw. */
  readonly type: LogicalType['type'] | 'MAP_KEY_VALUE'
  readonly #annotation: Annotation

  /** @internal */
  constructor(annotation: Annotation) {
    this.type = annotation.type
    this.#annotation = annotation
  }

  /** The number of digits of a DECIMAL. */
  getPrecision(): number {
    return this.#parameter('precision')
  }

  /** The number of a DECIMAL's digits that follow its point. */
  getScale(): number {
    return this.#parameter('scale')
  }

  /** The unit of a TIME or TIMESTAMP. */
  getUnit(): TimeUnit {
    return this.#parameter('unit')
  }

  /** Whether a TIME or TIMESTAMP is in UTC. */
  isAdjustedToUTC(): boolean {
    return this.#parameter('isAdjustedToUTC')
  }

  /** The number of bits of an INTEGER. */
  getBitWidth(): number {
    return this.#parameter('bitWidth')
  }

  /** Whether an INTEGER can be negative. */
  isSigned(): boolean {
    return this.#parameter('isSigned')
  }

  /** The legacy annotation, or null if there is none. */
  toOriginalType(): ConvertedType | null {
    const name = legacyName(this.#annotation)
    return THRIFT_ENUMS.ConvertedType.find(converted => converted === name) ?? null
  }

  /** The annotation as a printed schema shows it. */
  toString(): string {
    return this.#annotation.type === 'MAP_KEY_VALUE' ? this.type : schemaText(this.#annotation)
  }

  #parameter<Value>(name: string): Value {
    if (name in this.#annotation) return this.#annotation[name as keyof Annotation] as Value
    throw new InvalidArgumentError(`the annotation ${this} has no ${name}`)
  }
}
