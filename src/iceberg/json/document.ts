import { InvalidArgumentError, locate, type MarquetError } from '../../base/errors.js'
import { JsonNode } from './node.js'
import { parseJson } from './parse.js'

interface Origin {
  readonly file: string
  /** What the document should be, to complete "it is not …". */
  readonly kind: string
  readonly Fault: new (reason: string, place: { file: string }) => MarquetError
}

/** Reads JSON that came from a file or a server, which is blamed for whatever is wrong with it. */
export function readDocument<T>(bytes: Uint8Array, { file, kind, Fault }: Origin, read: (root: JsonNode) => T): T {
  const value = parseJson(new TextDecoder().decode(bytes))
  if (value === undefined)
    throw new Fault(`it is not ${kind}: it is ${bytes.length > 0 ? 'not JSON' : 'empty'}`, { file })
  try {
    return read(new JsonNode(value, 'the JSON'))
  } catch (error) {
    if (error instanceof InvalidArgumentError) throw new Fault(`it is not ${kind}: ${error.reason}`, { file })
    throw locate(error, { file })
  }
}
