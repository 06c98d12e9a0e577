import { InvalidArgumentError, LimitExceededError, locate, type MarquetError } from '../../base/errors.js'
import type { Limits } from '../../base/limits.js'
import { JsonNode } from './node.js'
import { checkJsonSize, parseJson } from './parse.js'

/** About the longest string that a runtime can hold. */
export const MAX_TEXT_BYTES = 500 << 20

interface Origin {
  readonly file: string
  /** What the document should be, to complete "it is not …". */
  readonly kind: string
  readonly Fault: new (reason: string, place: { file: string }) => MarquetError
  readonly limits: Limits
}

/** Reads JSON that came from a file or a server, which is blamed for whatever is wrong with it. */
export function readDocument<T>(
  bytes: Uint8Array,
  { file, kind, Fault, limits }: Origin,
  read: (root: JsonNode) => T,
): T {
  try {
    if (bytes.length > MAX_TEXT_BYTES) throw new LimitExceededError('it is too long for a JavaScript string')
    const text = new TextDecoder().decode(bytes)
    checkJsonSize(text, limits)
    const value = parseJson(text)
    if (value === undefined) throw new InvalidArgumentError(`it is ${bytes.length > 0 ? 'not JSON' : 'empty'}`)
    return read(new JsonNode(value, 'the JSON'))
  } catch (error) {
    if (error instanceof InvalidArgumentError) throw new Fault(`it is not ${kind}: ${error.reason}`, { file })
    throw locate(error, { file })
  }
}
