// The parsers of single values, which a scan calls only on whole vectors.

import { WkbReader } from '../../src/geo/wkb.js'
import { Metadata } from '../../src/variant/metadata.js'
import { ValueReader } from '../../src/variant/read.js'
import type { Reading } from '../../src/vector/value-options.js'

export function parseVariant(metadata: Uint8Array, value: Uint8Array, reading: Reading = {}): unknown {
  const reader = new ValueReader(reading)
  return reader.read(new Metadata(metadata, reader.scalars.invalid), value, 0, value.length)
}

export const parseWkb = (bytes: Uint8Array) => new WkbReader(bytes).read(0, bytes.length)
