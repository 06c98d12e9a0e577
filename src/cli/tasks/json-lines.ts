import { InvalidArgumentError } from '../../base/errors.js'

export const STANDARD_INPUT = '<stdin>'

export interface JsonLine {
  /** From 1. */
  readonly line: number
  readonly json: unknown
}

/** Windows PowerShell redirects output as UTF-16, with a byte order mark. */
const encodingOf = ([first]: Uint8Array): string =>
  first === 0xff ? 'utf-16le' : first === 0xfe ? 'utf-16be' : 'utf-8'

/** `readline` would read on however far behind its consumer is. */
async function* linesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<string, void, void> {
  let decoder: TextDecoder | undefined
  let unended = ''
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(encodingOf(chunk))
    const lines = decoder.decode(chunk, { stream: true }).split('\n')
    lines[0] = unended + lines[0]
    unended = lines.pop() as string
    yield* lines
  }
  yield unended + (decoder?.decode() ?? '')
}

export async function* jsonLinesOf(input: NodeJS.ReadStream): AsyncGenerator<JsonLine, void, void> {
  if (input.isTTY) throw new InvalidArgumentError('standard input is a terminal: pipe in what marquet plan prints')
  let line = 0
  for await (const text of linesOf(input)) {
    line++
    const trimmed = text.trim()
    if (trimmed === '') continue
    let json: unknown
    try {
      json = JSON.parse(trimmed)
    } catch {
      const reason = 'it is not JSON; each line must be a whole task, as marquet plan prints it'
      throw new InvalidArgumentError(reason, { file: STANDARD_INPUT, line })
    }
    yield { line, json }
  }
}
