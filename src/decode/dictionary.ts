import { CorruptFileError, UnsupportedError } from '../base/errors.js'
import type { DictionaryPage } from '../format/parquet-thrift.js'
import type { StoredColumn } from '../schema/stored-field.js'
import { type BytesVector, noNulls } from '../vector/vector.js'
import type { Address } from '../wasm/kernels.js'
import type { DecodeContext } from './context.js'
import { passByteArrays } from './encodings/plain.js'
import { PageUnpacker } from './page-bytes.js'
import type { Page } from './page-supply.js'
import type { ByteArrayDictionary, Dictionary } from './value-buffers.js'

export function decodeDictionary(page: Page, column: StoredColumn, context: DecodeContext): Dictionary {
  const { numValues: count, encoding } = page.header.dictionary as DictionaryPage
  if (encoding !== 'PLAIN' && encoding !== 'PLAIN_DICTIONARY' && encoding !== 'RLE_DICTIONARY') {
    throw new UnsupportedError(`a dictionary page in the encoding ${encoding} is not supported`)
  }
  const { workspace, kernels } = context
  const { physicalType, width } = column
  const isUsedAsStored = physicalType !== 'BYTE_ARRAY' && physicalType !== 'BOOLEAN'
  const output = isUsedAsStored ? workspace.region() : context.scratch[0]
  const bytes = new PageUnpacker(context, output, physicalType === 'BYTE_ARRAY').unpack(page)
  const { start, remaining: length } = bytes

  const tooShort = (): CorruptFileError =>
    new CorruptFileError(`the dictionary page is too short for its ${count} entries`)
  if (count * (physicalType === 'BOOLEAN' ? 1 / 8 : width || 4) > length) throw tooShort()
  if (isUsedAsStored) return { count, values: start }
  if (physicalType === 'BOOLEAN') {
    const values = workspace.region().reserve(count)
    kernels.unpackBooleans(start, 0, values, count)
    return { count, values }
  }

  const offsets = workspace.region().reserve(4 * count + 4)
  workspace.view.setInt32(offsets, 0, true)
  const values = workspace.region().reserve(length - 4 * count)
  let byteLength = 0
  function append(added: number): Address {
    byteLength += added
    if (byteLength > length - 4 * count) throw tooShort()
    return values + byteLength - added
  }
  if (!passByteArrays(bytes, offsets, count, workspace, append)) throw tooShort()
  bytes.finish()
  const vector: BytesVector = {
    kind: 'bytes',
    ...noNulls(count),
    offsets: workspace.copyOut(Int32Array, offsets, count + 1),
    values: workspace.copyOut(Uint8Array, values, byteLength),
  }
  return { count, values, offsets, vector } as ByteArrayDictionary
}
