import { joinPieces, viewOf } from '../base/bytes.js'
import { CorruptFileError, UnsupportedError } from '../base/errors.js'
import type { Precedent } from './compact-reader.js'
import { fileMetadata } from './footer-thrift.js'
import type { FileMetadata } from './metadata.js'
import { explainMissingFooter } from './not-parquet.js'
import { readStruct } from './thrift.js'

const MAGIC_BYTES = 4
/** The footer's length and the closing magic. */
const TRAILER_BYTES = 8
/** Holds most footers, and so saves a second read. */
const TAIL_BYTES = 64 << 10
const SNIFF_BYTES = 512

export type ReadRange = (offset: number, length: number) => Promise<Uint8Array>

export interface Footer {
  readonly metadata: FileMetadata
  /** Where the footer starts, and so where pages and indexes must end. */
  readonly start: number
}

/** Footers that are read with one `precedent` share their list of schema elements, where it is the same. */
export async function readFooter(size: number, read: ReadRange, precedent?: Precedent): Promise<Footer> {
  const tailStart = Math.max(0, size - TAIL_BYTES)
  const tail = await read(tailStart, size - tailStart)
  const magic = String.fromCharCode(...tail.subarray(-MAGIC_BYTES))
  const hasRoom = size >= MAGIC_BYTES + TRAILER_BYTES
  if (hasRoom && magic === 'PARE') throw new UnsupportedError('the file is encrypted, which Marquet cannot read')
  if (!hasRoom || magic !== 'PAR1') {
    const head = tailStart === 0 ? tail.subarray(0, SNIFF_BYTES) : await read(0, SNIFF_BYTES)
    throw new CorruptFileError(explainMissingFooter(head, size))
  }

  const length = viewOf(tail).getUint32(tail.length - TRAILER_BYTES, true)
  const start = size - TRAILER_BYTES - length
  if (start < MAGIC_BYTES) {
    throw new CorruptFileError(
      `the footer claims ${length} bytes of a file of ${size}: the file is damaged or its start is cut off`,
    )
  }
  const inTail = tail.subarray(Math.max(0, start - tailStart), -TRAILER_BYTES)
  // A copy, since statistics are views that would otherwise keep the whole tail alive.
  const bytes = start < tailStart ? joinPieces([await read(start, tailStart - start), inTail]) : new Uint8Array(inTail)
  return { metadata: parseFooter(bytes, precedent), start }
}

function parseFooter(bytes: Uint8Array, precedent: Precedent | undefined): FileMetadata {
  try {
    return readStruct(fileMetadata, bytes, precedent).value
  } catch (error) {
    throw error instanceof CorruptFileError ? new CorruptFileError(`the footer is damaged: ${error.message}`) : error
  }
}
