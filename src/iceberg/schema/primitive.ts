const MAX_PRECISION = 38

/** A primitive type's name, taken apart: `decimal(9, 2)` is `decimal` with `9` and `2`. */
export interface Primitive {
  /** In lower case, since Java's reader takes any. */
  readonly name: string
  readonly parameters: readonly string[]
}

export function parsePrimitive(type: string): Primitive {
  const [, name = type, inside] = /^\s*(\w+)\s*(?:[([](.*)[)\]]\s*)?$/s.exec(type) ?? []
  return { name: name.toLowerCase(), parameters: inside?.split(',').map(part => part.trim()) ?? [] }
}

/** What the type should have looked like, if it is malformed. A name that is not known may be a later version's. */
export function expectedForm(type: string): string | undefined {
  const { name, parameters } = parsePrimitive(type)
  const numbers = parameters.map(text => (/^\d{1,9}$/.test(text) ? Number(text) : Number.NaN))
  if (/^decimal(?!\w)/.test(name)) {
    const [precision, scale] = numbers
    const isValid = numbers.length === 2 && precision >= 1 && precision <= MAX_PRECISION && scale >= 0
    return isValid ? undefined : `decimal(P, S) with a precision from 1 to ${MAX_PRECISION}`
  }
  if (/^fixed(?!\w)/.test(name))
    return numbers.length === 1 && numbers[0] >= 1 ? undefined : 'fixed[L] with a length of at least 1'
  if (['struct', 'list', 'map'].includes(name)) return `an object, for a ${name}`
  return name.trim() === '' ? 'the name of a type' : undefined
}
