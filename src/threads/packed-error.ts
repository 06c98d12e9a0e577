// An error loses its class and its own fields when it is sent to another thread, so it travels as plain data.

import {
  CorruptFileError,
  DecryptionError,
  type ErrorPlace,
  InvalidArgumentError,
  LimitExceededError,
  LoadError,
  MarquetError,
  messageOf,
  SchemaIncompatibleError,
  SourceError,
  UnsupportedError,
} from '../base/errors.js'

const CLASSES = {
  CorruptFileError,
  DecryptionError,
  InvalidArgumentError,
  LimitExceededError,
  LoadError,
  SchemaIncompatibleError,
  SourceError,
  UnsupportedError,
}

export interface PackedError {
  readonly name: string
  readonly reason: string
  readonly code?: string
  readonly stack?: string
  readonly place?: ErrorPlace
  readonly cause?: PackedError
}

export function packError(error: unknown): PackedError {
  const { name = 'Error', code, stack, cause } = (error instanceof Error ? error : {}) as NodeJS.ErrnoException
  if (!(error instanceof MarquetError)) return { name, reason: messageOf(error), code, stack }
  return { name, reason: error.reason, stack, place: error.place, cause: cause ? packError(cause) : undefined }
}

export function unpackError({ name, reason, code, stack, place, cause }: PackedError): Error {
  const Class = place && CLASSES[name as keyof typeof CLASSES]
  if (!Class) return Object.assign(new Error(reason), { name, stack }, code && { code })
  return Object.assign(new Class(reason, { ...place, cause: cause && unpackError(cause) }), { stack })
}
