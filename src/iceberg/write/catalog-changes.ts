// Creates and drops namespaces and tables in a REST catalog.

import { aBoolean, anAbortSignal, optionsOf } from '../../base/arguments.js'
import { withPlainScheme } from '../../io/schemes.js'
import { withoutEndSlashes } from '../../io/store.js'
import { formatPath, type Path } from '../../schema/path.js'
import type { JsonNode } from '../../table/json/node.js'
import { getIfPresent, namespaceParts, type Properties, tableParts } from '../catalog/connection.js'
import { LOAD_TABLE_CHECKS, type LoadTableOptions, type RequestOptions, someText } from '../catalog/options.js'
import type { Restage, Session } from '../catalog/session.js'
import { CommitStateUnknownError, tableExists } from '../errors.js'
import type { CatalogOrigin, TableParts } from '../parts.js'
import { type Answer, checkEndpoint, jsonBody, sendChange, TABLES } from './commit/catalog-operations.js'
import { reasonOf, refresh } from './commit/commit.js'
import { checkProperties, NEW_TABLE_CHECKS, type NewTable, type NewTableOptions, withNewTable } from './new-table.js'

type Table = TableParts<CatalogOrigin>

/** What the table holds, and the options of `loadTable`. */
export interface CatalogTableOptions<Row = Record<string, unknown>>
  extends NewTableOptions<Row>,
    Omit<LoadTableOptions, 'signal'> {
  /** Where its files go. By default the catalog decides. */
  readonly location?: string
}

/** How a namespace is created. */
export interface NamespaceOptions extends RequestOptions {
  /** The namespace's settings, such as its `location`. */
  readonly properties?: Readonly<Record<string, string>>
}

/** How a table is dropped. */
export interface DropTableOptions extends RequestOptions {
  /** Asks the catalog to delete the table's files too. */
  readonly purge?: boolean
}

const signal = anAbortSignal
const checkTableOptions = optionsOf<CatalogTableOptions>({
  ...NEW_TABLE_CHECKS,
  location: someText,
  ...LOAD_TABLE_CHECKS,
})
const checkNamespaceOptions = optionsOf<NamespaceOptions>({ properties: checkProperties, signal })
const checkDropNamespaceOptions = optionsOf<RequestOptions>({ signal })
const checkDropTableOptions = optionsOf<DropTableOptions>({ purge: aBoolean, signal })

const NAMESPACES = '/v1/{prefix}/namespaces'
/** How catalogs that cannot stage a table refuse to. */
const CANNOT_STAGE = [400, 406, 501]

/** After a lost reply, `look` gives the result if it finds the change made. The request is never sent twice. */
async function resultOf<T>(answer: Answer<T>, file: string, look: () => Promise<T | undefined>): Promise<T> {
  if (answer.status === 'done') return answer.value
  if (answer.status !== 'lost') throw answer.error
  const found = await look().catch(() => undefined)
  if (found !== undefined) return found
  const reason = `the change could not be confirmed, and the catalog may make it yet (${reasonOf(answer.error)})`
  throw new CommitStateUnknownError(reason, { file, cause: answer.error })
}

async function exists({ connection }: Session, url: URL): Promise<boolean> {
  return (await getIfPresent(connection, { url, kind: "a catalog's reply", read: () => true }, undefined)) ?? false
}

async function drop(
  session: Session,
  url: URL,
  names: readonly string[],
  query: string,
  options: RequestOptions,
): Promise<void> {
  const call = { url: new URL(url), method: 'DELETE', kind: 'empty' } as const
  if (query) call.url.searchParams.set(query, 'true')
  const answer = await sendChange(session.connection, call, options.signal)
  await resultOf(answer, formatPath(names), async () => !(await exists(session, url)) || undefined)
}

export async function createNamespace(session: Session, name: Path, options: NamespaceOptions): Promise<void> {
  checkNamespaceOptions('options', options)
  const { connection, routes, endpoints } = session
  const namespace = namespaceParts(name)
  checkEndpoint(endpoints, `POST ${NAMESPACES}`, 'create namespaces', formatPath(namespace))
  const json = { namespace, properties: { ...options.properties } }
  const call = { url: routes.namespaces(undefined), method: 'POST', kind: 'a namespace', json } as const
  const answer = await sendChange(connection, call, options.signal)
  await resultOf(
    answer,
    formatPath(namespace),
    async () => (await exists(session, routes.namespace(namespace))) || undefined,
  )
}

export async function dropNamespace(session: Session, name: Path, options: RequestOptions): Promise<void> {
  checkDropNamespaceOptions('options', options)
  const names = namespaceParts(name)
  checkEndpoint(session.endpoints, `DELETE ${NAMESPACES}/{namespace}`, 'drop namespaces', formatPath(names))
  await drop(session, session.routes.namespace(names), names, '', options)
}

export async function dropTable(session: Session, name: Path, options: DropTableOptions): Promise<void> {
  checkDropTableOptions('options', options)
  const names = tableParts(name)
  checkEndpoint(session.endpoints, `DELETE ${TABLES}/{table}`, 'drop tables', formatPath(names))
  await drop(session, session.routes.table(names), names, options.purge ? 'purgeRequested' : '', options)
}

/** Fills a table that exists already, and drops it if that fails, unless anybody's rows may be in it. */
async function fillOrDrop(
  session: Session,
  names: readonly string[],
  table: Table,
  fill: Required<NewTable>['fill'],
): Promise<TableParts> {
  try {
    return await fill(table)
  } catch (error) {
    const isEmpty = async (): Promise<boolean> => (await refresh(table)).metadata.snapshots.length === 0
    // S3 Tables gives each table a bucket of its own, and drops the table only together with that.
    const purge = /^s3:\/\/[^/]+--table-s3(\/|$)/.test(table.metadata.location)
    if (!(error instanceof CommitStateUnknownError) && (await isEmpty().catch(() => false)))
      await dropTable(session, names, { purge }).catch(() => {})
    throw error
  }
}

/** Glue chooses no location. Its other clients put a table in a folder of its name, under its database's location. */
async function defaultLocation(
  session: Session,
  names: readonly string[],
  options: RequestOptions,
): Promise<string | undefined> {
  const { connection, routes } = session
  if (connection.aws?.service !== 'glue') return undefined
  const read = (root: JsonNode): Properties => root.find('properties')?.texts() ?? {}
  const call = { url: routes.namespace(names.slice(0, -1)), kind: 'a namespace', read }
  const { location, locationUri } = await connection.send(call, options.signal)
  const folder = location || locationUri
  // Hadoop records a database at `s3a://`, which Glue refuses for a table.
  return folder ? `${withoutEndSlashes(withPlainScheme(folder))}/${names.at(-1)}` : undefined
}

/** With a source, the table is staged where the catalog can, and then appears with all its rows. */
export async function createCatalogTable<Row>(
  session: Session,
  name: Path,
  options: CatalogTableOptions<Row>,
): Promise<TableParts> {
  checkTableOptions('options', options)
  const { connection, routes, endpoints } = session
  const names = tableParts(name)
  const file = formatPath(names)
  checkEndpoint(endpoints, `POST ${TABLES}`, 'create tables', file)
  const call = session.tableCall(names, options)
  const load = async (): Promise<Table | undefined> => getIfPresent(connection, call, options.signal)
  // Some catalogs answer a request to create a table that exists with that table.
  if (await load()) throw tableExists(file)
  const location = options.location ?? (await defaultLocation(session, names, options))

  return withNewTable(options, async ({ formatVersion, schema, spec, properties, fill }) => {
    let isStillStaged = false
    async function request(isStaged: boolean): Promise<Answer<Table>> {
      isStillStaged = isStaged
      const json = {
        name: names.at(-1),
        location,
        schema,
        'partition-spec': spec,
        'stage-create': isStaged,
        properties: { ...properties, 'format-version': String(formatVersion) },
      }
      const post = { url: routes.tables(names.slice(0, -1)), method: 'POST' } as const
      // Staging changes nothing, so a catalog can be asked for it again, and then gives fresh credentials.
      const restage: Restage = at => (isStillStaged ? { ...post, ...jsonBody({ ...json, location: at }) } : undefined)
      const creating = session.tableCall(names, options, restage)
      const answer = await sendChange(connection, { ...creating, ...post, json }, options.signal)
      if (answer.status === 'conflict') throw tableExists(file)
      return answer
    }

    if (fill) {
      const answer = await request(true)
      if (answer.status === 'done') {
        const table = answer.value
        // A catalog that does not know of staging has created it.
        isStillStaged = (await load())?.metadata.uuid !== table.metadata.uuid
        if (!isStillStaged) return fillOrDrop(session, names, table, fill)
        return fill({ ...table, origin: { ...table.origin, isStaged: true } }).finally(() => (isStillStaged = false))
      }
      if (!CANNOT_STAGE.includes(answer.httpStatus ?? 0)) throw answer.error
    }
    const table = await resultOf(await request(false), file, () => getIfPresent(connection, call, undefined))
    return fill ? fillOrDrop(session, names, table, fill) : table
  })
}
