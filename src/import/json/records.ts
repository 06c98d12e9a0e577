import type { ImportOptions, TextInput } from '../options.js'
import { TextWindow } from '../text-window.js'
import { CLOSE_LIST, COMMA, END, JsonParser, NEEDS_MORE, OPEN_LIST, OPEN_OBJECT } from './parser.js'
import { RowPattern } from './row-pattern.js'
import type { JsonObject } from './value.js'

/** The objects of an input, a few at a time. Whatever its extension says, they may follow each other or be in arrays. */
export async function* recordsOf(input: TextInput, options: ImportOptions): AsyncGenerator<JsonObject[]> {
  const window = new TextWindow(input, options)
  const pattern = new RowPattern()
  let isInArray = false

  function parseInto(records: JsonObject[], parser: JsonParser): void {
    for (let code = parser.peek(); code !== END; code = parser.peek()) {
      if (code === OPEN_OBJECT) records.push(pattern.read(parser, window.text))
      else if (code === COMMA) parser.at++
      else if (code === (isInArray ? CLOSE_LIST : OPEN_LIST)) {
        isInArray = !isInArray
        parser.at++
      } else throw parser.unexpected('an object for each row')
      window.position = parser.at
      window.line = parser.line
    }
    if (isInArray) throw parser.unexpected('the ] that closes the array')
  }

  while (!window.isLast) {
    await window.extend()
    const records: JsonObject[] = []
    try {
      parseInto(records, new JsonParser(window))
    } catch (error) {
      if (error !== NEEDS_MORE) throw error
    }
    if (records.length > 0) yield records
  }
}
