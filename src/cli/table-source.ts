// Opens the table that the command names. Only then is its format's code loaded.

import { InvalidArgumentError, UnsupportedError } from '../base/errors.js'
import type { Catalog, CatalogOptions, IcebergTable } from '../iceberg/index.js'
import type { TableFormat } from '../io/folder-rules.js'
import {
  mayBeRemoteTable,
  type OpenedTable,
  onlyTable,
  openAs,
  openEither,
  openedIceberg,
  pathIn,
  tableFormatOf,
} from '../table-formats/recognise.js'
import { type Flags, headersOf, readOptionsOf, refuseFlags } from './flags.js'
import { KEY_FLAGS } from './keys.js'

export const CATALOG_FLAGS = [
  'warehouse',
  'catalogPrefix',
  'oauthEndpoint',
  'oauthScope',
  'sigv4Service',
  'sigv4Region',
  'allowLocalFiles',
] as const
export const FILE_FLAGS = [
  'mergeSchema',
  'partitions',
  'schemaCheck',
  'fileNameColumn',
  'rowNumberColumn',
  ...KEY_FLAGS,
] as const

export const VERSION_FLAGS = ['snapshot', 'ref', 'asOf'] as const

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

const loadIceberg = (): Promise<typeof import('../iceberg/index.js')> => import('../iceberg/index.js')

/** Undefined without `--catalog`. */
export async function catalogOf(flags: Flags): Promise<Catalog | undefined> {
  const { catalog: url, warehouse, catalogPrefix: prefix, allowLocalFiles } = flags
  if (url === undefined) {
    refuseCatalogFlags(flags)
    return undefined
  }
  const { sigv4Service: service, sigv4Region: region } = flags
  const sigv4 = (service ?? region) === undefined ? undefined : { service, region }
  const options = { warehouse, prefix, sigv4, allowLocalFiles, headers: headersOf(flags), ...loginOf(flags) }
  return (await loadIceberg()).openCatalog(url, options)
}

const formatOf = async (operand: string, flags: Flags): Promise<TableFormat> =>
  flags.catalog === undefined ? tableFormatOf(operand, { headers: headersOf(flags) }) : 'iceberg'

/** `known` is its format, if that has been found out already. */
export async function openTableSource(
  operands: readonly string[],
  flags: Flags,
  known?: TableFormat,
): Promise<OpenedTable> {
  const operand = onlyTable(operands)
  refuseFlags(flags, FILE_FLAGS, 'does not apply to a table')
  const { snapshot, ref, asOf } = flags
  const version = { snapshot, ref, asOf }
  const catalog = await catalogOf(flags)
  if (catalog) return openedIceberg(await catalog.loadTable(operand, readOptionsOf(flags)), version)
  const format = known ?? (await formatOf(operand, flags))
  return openAs(format, operand, { ...readOptionsOf(flags), headers: headersOf(flags) }, version)
}

export async function openTableToChange(operand: string, flags: Flags): Promise<IcebergTable> {
  const opened = (await formatOf(operand, flags)) === 'iceberg' && (await openTableSource([operand], flags, 'iceberg'))
  if (opened && opened.format === 'iceberg') return opened.table
  throw new UnsupportedError('it is a Delta Lake table, which Marquet reads but does not change', {
    file: pathIn(operand).replace(/\/\/[^/:]*:[^/]*@/, '//'),
  })
}

interface Openers<Opened> {
  files(): Promise<Opened>
  table(opened: OpenedTable): Promise<Opened> | Opened
}

/** Opens the operands as files, or as a table of which the flags may name a version. */
export function openOperands<Opened>(
  operands: readonly string[],
  flags: Flags,
  { files, table }: Openers<Opened>,
): Promise<Opened> {
  const namesVersion = VERSION_FLAGS.some(name => flags[name] !== undefined)
  const asTable = async (format?: TableFormat): Promise<Opened> => table(await openTableSource(operands, flags, format))
  async function asFiles(): Promise<Opened> {
    refuseCatalogFlags(flags)
    refuseFlags(flags, VERSION_FLAGS, "applies only to a table's folder or metadata file")
    return files()
  }
  if (flags.catalog !== undefined || (namesVersion && operands.length === 1 && mayBeRemoteTable(operands[0])))
    return asTable()
  return openEither(operands, { headers: headersOf(flags) }, { table: asTable, files: asFiles })
}
