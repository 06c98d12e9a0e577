// The stored description of data files that one machine has written and another will commit.

import { invalidArgument, isObject, showArgument } from '../../base/arguments.js'
import { InvalidArgumentError, UnsupportedError } from '../../base/errors.js'
import { withoutEndSlashes } from '../../io/store.js'
import { fromJsonSafe, toJsonSafe } from '../../scan/stored/format.js'
import { pathBelow } from '../../table/storage.js'
import { crc32 } from '../../wasm/crc32.js'
import type { ContentFile, StoredMetrics } from '../manifests/content-file.js'
import type { TableParts } from '../parts.js'

const VERSION = 1

/**
 * Describes data files that belong to no snapshot yet. It is plain JSON, to be stored or sent as it is.
 *
 * It holds no credential, but it does hold the files' partition values and column bounds. Take it only from workers
 * that you trust, and keep it as private as the rows.
 */
export interface WrittenFiles {
  /** The version of this format. Later releases take earlier ones. */
  readonly version: number
  /** The UUID of the table that they were written for. */
  readonly table: string
  /** How many rows they hold. */
  readonly rows: number
  /** Their paths, partitions and metrics, as text that only Marquet reads. */
  readonly contents: string
  /** Shows whether any of the rest has changed on its way. */
  readonly checksum: number
}

/** The files of one call of `writeFiles`. */
export interface WriteResult {
  readonly taskId: string | undefined
  /** The schema that they were written under. */
  readonly schemaId: number
  /** The table's last one before they were written, so any commit of them has a higher one. */
  readonly sequenceNumber: number
  readonly files: readonly ContentFile[]
}

interface StoredFile extends Pick<ContentFile, 'specId' | 'partition' | 'recordCount' | 'size' | 'splitOffsets'> {
  /** One of these two is present. A path below the table's location leaves that out, since it may hold a login. */
  readonly below?: string
  readonly path?: string
  readonly metrics: readonly [id: number, metrics: StoredMetrics][]
}

type Stored = Omit<WriteResult, 'files'> & { readonly files: readonly StoredFile[] }

const checksumOf = ({ version, table, rows, contents }: Omit<WrittenFiles, 'checksum'>): Promise<number> =>
  crc32(new TextEncoder().encode(JSON.stringify([version, table, rows, contents])))

export async function describeResult({ metadata }: TableParts, result: WriteResult): Promise<WrittenFiles> {
  const files = result.files.map(
    ({ path, specId, partition, recordCount, size, splitOffsets, metrics }): StoredFile => {
      const below = pathBelow(metadata.location, path)
      const where = below === undefined ? { path } : { below }
      return { ...where, specId, partition, recordCount, size, splitOffsets, metrics: [...metrics] }
    },
  )
  const described = {
    version: VERSION,
    table: metadata.uuid as string,
    rows: files.reduce((sum, { recordCount }) => sum + recordCount, 0),
    contents: JSON.stringify(toJsonSafe({ ...result, files } satisfies Stored)),
  }
  return { ...described, checksum: await checksumOf(described) }
}

/** `name` is what messages call the description. */
export async function readResult(
  { metadata, name: file }: TableParts,
  given: unknown,
  name: string,
): Promise<WriteResult> {
  if (!isObject(given) || !('version' in given)) throw invalidArgument(name, 'what writeFiles gives', given)
  const written = given as unknown as WrittenFiles
  if (written.version !== VERSION)
    throw new UnsupportedError(
      `${name} has the version ${showArgument(written.version)}, which this release cannot commit`,
    )
  if (typeof written.rows !== 'number' || written.checksum !== (await checksumOf(written)))
    throw new InvalidArgumentError(`${name} has changed since writeFiles gave it`)
  if (written.table !== metadata.uuid)
    throw new InvalidArgumentError(`${name} was written for another table, whose UUID is ${written.table}`, { file })
  const stored = fromJsonSafe(JSON.parse(written.contents)) as Stored
  const files = stored.files.map(
    ({ below, path = `${withoutEndSlashes(metadata.location)}/${below}`, metrics, ...rest }): ContentFile => ({
      ...rest,
      content: 'data',
      format: 'PARQUET',
      path,
      metrics: new Map(metrics),
    }),
  )
  return { ...stored, files }
}
