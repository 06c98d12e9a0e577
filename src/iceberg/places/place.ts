import type { LimitExceededError } from '../../base/errors.js'
import { type Limits, limitExceeded } from '../../base/limits.js'
import type { ByteSource } from '../../io/byte-source.js'
import type { Reply } from '../../io/remote/reply.js'

type Signal = AbortSignal | undefined

/** A file or folder on a disk, a web server or in a bucket. It need not exist. */
export interface Place {
  readonly kind: 'local' | 'http' | 's3'
  /** What messages call it. It holds no secret. */
  readonly name: string
  /** What another process finds it by. It holds no secret. */
  readonly location: string
  /** The last part of its path. */
  readonly baseName: string
  /** `path` is plain text, with slashes between its parts. */
  child(path: string): Place
  parent(): Place
  open(signal: Signal): Promise<ByteSource>
  readAll(signal: Signal): Promise<Uint8Array>
  /** A refusal counts as absence too, since buckets refuse a missing key to those who may not list. */
  readIfPresent(signal: Signal): Promise<Uint8Array | undefined>
  /** The names of a folder's files. Undefined where there is no way to list, or if `isOptional`, no permission. */
  list(signal: Signal, isOptional?: boolean): Promise<string[] | undefined>
}

const MAX_WHOLE_BYTES = 2 ** 31 - 1

/** The most bytes of a file that is read whole. */
export const mostWholeBytes = ({ manifestBytes }: Limits): number => Math.min(manifestBytes, MAX_WHOLE_BYTES)

export const tooLarge = (limits: Limits, file?: string): LimitExceededError =>
  limitExceeded(
    'it has too many bytes',
    { manifestBytes: mostWholeBytes(limits) },
    'manifestBytes',
    file === undefined ? undefined : { file },
  )

export async function wholeBody(reply: Reply, limits: Limits): Promise<Uint8Array> {
  const bytes = await reply.bytes(mostWholeBytes(limits))
  if (bytes) return bytes
  throw tooLarge(limits)
}
