// Tells Iceberg tables from files, and opens them. Only then is Iceberg's code loaded.

import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { InvalidArgumentError } from '../base/errors.js'
import type { CatalogOptions, IcebergTable } from '../iceberg/index.js'
import { isIcebergMetadata, METADATA_ENDING } from '../io/folder-rules.js'
import { type Flags, headersOf, readOptionsOf, refuseFlags } from './flags.js'
import { KEY_FLAGS } from './keys.js'

const CATALOG_FLAGS = ['warehouse', 'catalogPrefix', 'oauthEndpoint', 'oauthScope', 'allowLocalFiles'] as const
const FILE_FLAGS = ['mergeSchema', 'partitions', 'schemaCheck', 'fileNameColumn', 'rowNumberColumn'] as const

export const isWebUrl = (operand: string): boolean => /^https?:\/\//i.test(operand)
const isS3 = (operand: string): boolean => /^s3[an]?:\/\//i.test(operand)
export const pathIn = (operand: string): string => (isWebUrl(operand) ? operand.replace(/[?#].*/s, '') : operand)

function isLocalTable(operand: string): boolean {
  try {
    return readdirSync(join(/^file:/i.test(operand) ? fileURLToPath(operand) : operand, 'metadata')).some(
      isIcebergMetadata,
    )
  } catch {
    return false
  }
}

/** Whether an operand is a table, as far as can be told without a request. */
export const isPlainlyTable = (operand: string): boolean =>
  METADATA_ENDING.test(pathIn(operand)) || isLocalTable(operand)

/** Whether it takes a request to tell: the name is neither a glob nor plainly a Parquet file. */
export const mayBeRemoteTable = (operand: string): boolean =>
  (isWebUrl(operand) || isS3(operand)) && !/\*|\.(parquet|parq|pq)$/i.test(pathIn(operand))

export async function isRemoteTable(operand: string, flags: Flags): Promise<boolean> {
  const { isTableFolder } = await import('../iceberg/open-table.js')
  return isTableFolder(operand, { headers: headersOf(flags) })
}

export function refuseCatalogFlags(flags: Flags): void {
  refuseFlags(flags, CATALOG_FLAGS, 'applies only with --catalog')
}

/** Secrets come from the environment, since any user of the machine can see a command's arguments. */
function loginOf(flags: Flags): Pick<CatalogOptions, 'token' | 'oauth'> {
  const [token, clientId, clientSecret] = ['TOKEN', 'CLIENT_ID', 'CLIENT_SECRET'].map(
    name => process.env[`MARQUET_CATALOG_${name}`]?.trim() || undefined,
  )
  if (token && clientSecret)
    throw new InvalidArgumentError('set MARQUET_CATALOG_TOKEN or MARQUET_CATALOG_CLIENT_SECRET, not both')
  if (clientSecret)
    return { oauth: { clientId, clientSecret, tokenEndpoint: flags.oauthEndpoint, scope: flags.oauthScope } }
  if (clientId && !token)
    throw new InvalidArgumentError('MARQUET_CATALOG_CLIENT_ID needs MARQUET_CATALOG_CLIENT_SECRET')
  refuseFlags(flags, ['oauthEndpoint', 'oauthScope'], 'needs MARQUET_CATALOG_CLIENT_SECRET')
  return { token }
}

export async function openTableSource(operands: readonly string[], flags: Flags): Promise<IcebergTable> {
  if (operands.length > 1) throw new InvalidArgumentError('an Iceberg table must be the only source')
  refuseFlags(flags, [...FILE_FLAGS, ...KEY_FLAGS], 'does not apply to an Iceberg table')
  const { catalog: url, warehouse, catalogPrefix: prefix, allowLocalFiles } = flags
  const headers = headersOf(flags)
  const { openCatalog, openTable } = await import('../iceberg/index.js')
  if (url === undefined) {
    refuseCatalogFlags(flags)
    return openTable(operands[0], { ...readOptionsOf(flags), headers })
  }
  const catalog = await openCatalog(url, { warehouse, prefix, allowLocalFiles, headers, ...loginOf(flags) })
  return catalog.loadTable(operands[0], readOptionsOf(flags))
}
