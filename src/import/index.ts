/**
 * Reads CSV and JSON as datasets, with the types that `marquet convert` gives them.
 *
 * @module
 */

export type { ReadCsvOptions, ReadTextOptions, SurveyProgress } from './options.js'
export { readCsv, readJson } from './read.js'
export type { TypeName } from './values/column-type.js'
