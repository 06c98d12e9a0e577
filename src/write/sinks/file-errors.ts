import { messageOf, TargetError } from '../../base/errors.js'

const REASONS: Readonly<Record<string, string>> = {
  ENOENT: 'its folder does not exist',
  ENOTDIR: 'a part of its path is not a folder',
  EISDIR: 'it is a folder, not a file',
  EEXIST: 'it already exists',
  EACCES: 'permission to write it, or in its folder, is denied',
  EROFS: 'its file system is read-only',
  ENOSPC: 'the disk is full',
  EDQUOT: 'the disk quota is used up',
  EFBIG: 'it is larger than a file may be here',
  ENAMETOOLONG: 'its name is too long',
  ELOOP: 'its symbolic links form a loop',
  EPIPE: 'its reader has gone',
}

export const codeOf = (error: unknown): string => String((error as { code?: unknown } | null)?.code)

export function fileError(cause: unknown, file: string): TargetError {
  return new TargetError(REASONS[codeOf(cause)] ?? `it could not be written: ${messageOf(cause)}`, { file, cause })
}

/** For a fault found before the system had to refuse, so that callers can test `cause.code` either way. */
export function refusal(code: 'EEXIST' | 'EISDIR' | 'ELOOP'): Error {
  return Object.assign(new Error(`${code}: ${REASONS[code]}`), { code })
}
