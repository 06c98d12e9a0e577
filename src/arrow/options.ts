import { type OptionCheck, oneOf, optionsOf } from '../base/arguments.js'

/** How a scan's columns become Arrow's. */
export interface ArrowOptions {
  /**
   * Which text columns are `Dictionary<Int32, Utf8>`: all, none, or by default categoricals and those that the
   * dataset's first row group stores with a dictionary. It never depends on the rows that a scan keeps.
   */
  readonly dictionaries?: boolean | 'auto'
  /**
   * The unit of INT96 timestamps, which are rounded down to it. By default they are read first, and a column gets `'nanos'`
   * unless a value lies outside the years 1677 to 2262 and `'micros'` holds them all exactly.
   */
  readonly int96Unit?: 'millis' | 'micros' | 'nanos'
}

export const checkArrowOptions: OptionCheck = optionsOf<ArrowOptions>({
  dictionaries: oneOf(true, false, 'auto'),
  int96Unit: oneOf('millis', 'micros', 'nanos'),
})
