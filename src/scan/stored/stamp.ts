// Ties a task to the version of its file that was planned.

import { InvalidArgumentError, SourceError } from '../../base/errors.js'
import type { ParquetFile } from '../../file/parquet-file.js'
import type { ByteSource } from '../../io/byte-source.js'
import { crc32 } from '../../wasm/crc32.js'
import type { FileStamp } from './format.js'

const VERSION_MARKS = ['mtimeMs', 'etag', 'lastModified'] as const

export async function stampOf({ name, source, footer }: ParquetFile): Promise<FileStamp> {
  if (source.address) return { ...source.address, size: source.size, footerCrc32: await crc32(footer) }
  throw new InvalidArgumentError(`${name} cannot be planned: a task needs a path or a URL by which to find its file`)
}

const hasChanged = (file: string, sign: string): SourceError =>
  new SourceError(`the file has changed since the task was planned (its ${sign} differs); plan it again`, { file })

/** Comes before the footer is parsed, which would take a file that is being rewritten for a corrupt one. */
export function checkVersion({ size, address }: ByteSource, stamp: FileStamp): void {
  const file = address?.location ?? stamp.location
  if (size !== stamp.size) throw hasChanged(file, 'size')
  // A browser may hide a header, and `locate` may lead to another kind of store.
  const mark = VERSION_MARKS.find(some => stamp[some] !== undefined && (address?.[some] ?? stamp[some]) !== stamp[some])
  if (mark) throw hasChanged(file, mark === 'etag' ? 'ETag' : 'modification time')
}

export async function checkFooter({ name, footer }: ParquetFile, stamp: FileStamp): Promise<void> {
  if ((await crc32(footer)) !== stamp.footerCrc32) throw hasChanged(name, 'footer')
}
