// The converters that only a `values` option asks for. `readingOf` loads them, so that other scans do not download them.

import { CorruptFileError, InvalidArgumentError, messageOf } from '../base/errors.js'
import { DEFAULT_LIMITS, type Limits, limitExceeded } from '../base/limits.js'
import { nestsWithin } from '../base/nesting.js'
import type { Field } from '../schema/field.js'
import { mapEntries } from './scalars.js'
import { flatten } from './take.js'
import { type Converter, type FixedVector, isValid, type ListVector } from './vector.js'

/** The members of its arrays and objects, where an empty one counts as having one. */
function membersIn(json: string): number {
  let members = 0
  for (let i = 0, isInString = false; i < json.length; i++) {
    const character = json[i]
    if (character === '"') isInString = !isInString
    else if (character === '\\') i++
    else if (!isInString && (character === ',' || character === '[' || character === '{')) members++
  }
  return members
}

export function parseJson(text: string | null, limits: Limits = DEFAULT_LIMITS): unknown {
  if (text === null) return null
  if (text.length > limits.rowValues && membersIn(text) > limits.rowValues)
    throw limitExceeded('a JSON value has too many members', limits, 'rowValues')
  let value: unknown
  try {
    value = JSON.parse(text)
  } catch (cause) {
    throw new CorruptFileError(`a JSON value does not parse: ${messageOf(cause)}`, { cause })
  }
  if (text.length <= 2 * limits.schemaDepth || nestsWithin(value, limits.schemaDepth)) return value
  throw limitExceeded('a JSON value nests too many levels deep', limits, 'schemaDepth')
}

/** Each list is a copy. A view would keep its whole batch alive, and would change when the batch's memory is reused. */
export function typedLists(element: Field): Converter {
  return (vector, start, end) => {
    const { offsets, children } = vector as ListVector
    const { values, validity } = flatten(children[0], element) as FixedVector
    return mapEntries(vector, start, end, index => {
      for (let i = offsets[index]; validity && i < offsets[index + 1]; i++) {
        if (!isValid(validity, i))
          throw new InvalidArgumentError("a typed array cannot hold a null; leave out list: 'typed'")
      }
      return values.slice(offsets[index], offsets[index + 1])
    })
  }
}
