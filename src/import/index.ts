import { InvalidArgumentError } from '../base/errors.js'
import { startWorkers } from './batches.js'
import { csvTable } from './csv/table.js'
import { jsonTable } from './json/table.js'
import type { ImportOptions, TextInput, TextTable } from './options.js'

export type { ImportOptions, TextFormat, TextInput, TextTable } from './options.js'
export { parseTypes } from './values/column-type.js'

const isJson = ({ format }: TextInput): boolean => format === 'json' || format === 'jsonl'

/** Reads the inputs to their end to find the types, so that no later row can contradict them. */
export async function importText(inputs: readonly TextInput[], options: ImportOptions = {}): Promise<TextTable> {
  // They start while this thread surveys.
  startWorkers(
    inputs.reduce((sum, { source }) => sum + source.size, 0),
    options,
  )
  if (inputs.every(isJson)) return jsonTable(inputs, options)
  if (inputs.some(isJson)) throw new InvalidArgumentError('CSV and JSON cannot be converted together')
  return csvTable(inputs, options)
}
