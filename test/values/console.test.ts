import { inspect } from 'node:util'
import { expect, test } from 'vitest'
import { Binary, NanoTime } from '../../src/compat/parquet-java/index.js'
import { Int64 } from '../../src/compat/parquetjs/int64.js'

test.each([
  [Binary.fromString('Oslo'), 'Binary{"Oslo"}'],
  [new NanoTime(2_440_588, 5n), 'NanoTime{julianDay=2440588, timeOfDayNanos=5}'],
  [new Int64(258), '[Int64 value:258 octets:00 00 00 00 00 00 01 02]'],
])("the console shows the value of a drop-in's %o", (value, text) => {
  expect(inspect(value)).toBe(text)
})
