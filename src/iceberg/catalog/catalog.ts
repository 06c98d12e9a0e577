import { checkMethods, refuseSurplus } from '../../base/arguments.js'
import { SourceError } from '../../base/errors.js'
import { formatPath, type Path } from '../../schema/path.js'
import type { JsonNode } from '../../table/json/node.js'
import type { KeepsTypes, Retyped } from '../../vector/value-types.js'
import { type IcebergTable, loadWriter, tableFrom, tableOf } from '../table.js'
import type { CatalogTableOptions, DropTableOptions, NamespaceOptions } from '../write/catalog-changes.js'
import { AwsLogin, awsServiceAt } from './aws.js'
import { Connection, namespaceParts, tableParts, urlBelow } from './connection.js'
import {
  type CatalogOptions,
  checkCatalogOptions,
  checkLoadTableOptions,
  checkRequestOptions,
  checkWebUrl,
  type LoadTableOptions,
  type RequestOptions,
} from './options.js'
import { type Configuration, Session } from './session.js'

const namesIn = (node: JsonNode): string[] => node.items().map(name => name.text())

/**
 * An Iceberg REST catalog, as {@link openCatalog} gives it. It does not need to be closed.
 *
 * The name of a table or a namespace is dotted text, with quotes around a part that holds a dot (`city."v1.2".trips`),
 * or an array of parts.
 *
 * A refused read is a `SourceError`, and a refused change a `TargetError`. Both have the server's message and the HTTP
 * status, without any secret that the message quotes. If the reply to a create or a drop is lost, Marquet looks whether
 * it was carried out, and throws a `CommitStateUnknownError` if it cannot confirm that.
 */
export class Catalog {
  readonly #session: Session

  static {
    checkMethods(Catalog, {
      listNamespaces: 2,
      listTables: 2,
      loadTable: 2,
      createNamespace: 2,
      dropNamespace: 2,
      dropTable: 2,
    })
  }

  /** @internal */
  constructor(session: Session) {
    this.#session = session
  }

  /** Lists the full names of all the namespaces at the top, or directly inside `parent`. */
  async listNamespaces(parent?: Path, options: RequestOptions = {}): Promise<string[]> {
    const { routes, connection } = this.#session
    const names = parent === undefined ? undefined : namespaceParts(parent)
    if (!names || !connection.aws?.isManaged)
      return this.#list(routes.namespaces(names), 'namespaces', namesIn, options)
    // AWS's namespaces do not nest, and it refuses to list what is in one.
    checkRequestOptions('options', options)
    return connection.send({ url: routes.namespace(names), kind: 'a namespace', read: () => [] }, options.signal)
  }

  /** Lists the full names of all of a namespace's tables, as {@link loadTable} takes them. Views are left out. */
  async listTables(namespace: Path, options: RequestOptions = {}): Promise<string[]> {
    const partsOf = (table: JsonNode): string[] => [...namesIn(table.get('namespace')), table.get('name').text()]
    return this.#list(this.#session.routes.tables(namespaceParts(namespace)), 'identifiers', partsOf, options)
  }

  /**
   * Loads a table as it is now. `Row` types its rows, and is not checked against its schema.
   *
   * The catalog is asked to vend credentials for the files, unless the option of the table's store has credentials of
   * its own or is `anonymous`. A table that demands server-side scan planning is an `UnsupportedError`.
   */
  loadTable<Row = Record<string, unknown>>(
    name: Path,
    options?: LoadTableOptions & KeepsTypes,
  ): Promise<IcebergTable<Row>>
  /** The same, with `values` options that may change the types of numbers. */
  loadTable<Row = Record<string, unknown>>(name: Path, options?: LoadTableOptions): Promise<IcebergTable<Row & Retyped>>
  async loadTable<Row>(name: Path, options: LoadTableOptions = {}): Promise<IcebergTable<Row>> {
    checkLoadTableOptions('options', options)
    const session = this.#session
    return tableOf(await session.connection.send(session.tableCall(tableParts(name), options), options.signal))
  }

  /** Creates a namespace. It fails if the namespace exists already. */
  async createNamespace(name: Path, options: NamespaceOptions = {}): Promise<void> {
    return (await loadWriter()).createNamespace(this.#session, name, options)
  }

  /** Removes a namespace, which must be empty. */
  async dropNamespace(name: Path, options: RequestOptions = {}): Promise<void> {
    return (await loadWriter()).dropNamespace(this.#session, name, options)
  }

  /**
   * Creates a table from a schema, or from a source of rows. It fails if the table exists already.
   *
   * With a source, the table appears only once it has all its rows. Glue, S3 Tables and other catalogs that cannot
   * stage a table show it empty until then, and it is dropped if the rows cannot be committed.
   *
   * Without a `location`, the catalog chooses where the files go. In Glue, they go in a folder of the table's name
   * under its database's location.
   */
  createTable<Row = Record<string, unknown>>(
    name: Path,
    options: CatalogTableOptions<NoInfer<Row>> & KeepsTypes,
  ): Promise<IcebergTable<Row>>
  /** The same, with `values` options that may change the types of numbers. */
  createTable<Row = Record<string, unknown>>(
    name: Path,
    options: CatalogTableOptions<NoInfer<Row>>,
  ): Promise<IcebergTable<Row & Retyped>>
  async createTable<Row>(name: Path, options: CatalogTableOptions<NoInfer<Row>>): Promise<IcebergTable<Row>> {
    return tableFrom(writer => writer.createCatalogTable(this.#session, name, options))
  }

  /**
   * Removes a table from the catalog. Its files stay, unless `purge` is set or the catalog has rules of its own.
   *
   * S3 Tables requires `purge: true`, which deletes the data. Glue refuses `purge`, except in a table bucket.
   */
  async dropTable(name: Path, options: DropTableOptions = {}): Promise<void> {
    return (await loadWriter()).dropTable(this.#session, name, options)
  }

  async #list(
    first: URL,
    key: string,
    partsOf: (item: JsonNode) => string[],
    options: RequestOptions,
  ): Promise<string[]> {
    checkRequestOptions('options', options)
    const read = (root: JsonNode): { names: string[]; next: string } => ({
      names: (root.find(key)?.items() ?? []).map(item => formatPath(partsOf(item))),
      // S3 Tables has its own name for it.
      next: (root.find('next-page-token') ?? root.find('nextPageToken'))?.text() ?? '',
    })
    const pages = new Map<string, string[]>()
    // An empty token asks for the first page.
    let token = ''
    do {
      if (pages.has(token))
        throw new SourceError('the server repeats a page of the listing', { file: first.origin + first.pathname })
      const url = new URL(first)
      url.searchParams.set('pageToken', token)
      const { names, next } = await this.#session.connection.send(
        { url, kind: "a catalog's listing", read },
        options.signal,
      )
      pages.set(token, names)
      token = next
    } while (token !== '')
    return [...pages.values()].flat()
  }
}

/**
 * Connects to an Iceberg REST catalog, and reads its configuration. `url` is the part of the catalog's address that
 * comes before `/v1/`. A `uri` in the configuration is followed only within that origin.
 */
export async function openCatalog(url: string | URL, options: CatalogOptions = {}): Promise<Catalog> {
  refuseSurplus('openCatalog', arguments, 2)
  checkWebUrl("the catalog's URL", url)
  checkCatalogOptions('options', options)
  const { warehouse, prefix, signal } = options
  const base = new URL(url)
  if (awsServiceAt(base) && base.pathname === '/') base.pathname = '/iceberg'
  const connection = new Connection(base, options, await AwsLogin.for(base, options))
  const read = (root: JsonNode): Configuration => ({
    properties: { ...root.find('defaults')?.texts(), ...(prefix && { prefix }), ...root.find('overrides')?.texts() },
    endpoints:
      root
        .find('endpoints')
        ?.items()
        .map(endpoint => endpoint.text()) ?? [],
  })
  const call = {
    url: urlBelow(base, 'v1/config', { warehouse }),
    kind: "an Iceberg REST catalog's configuration",
    read,
  }
  return new Catalog(new Session(base, connection, await connection.send(call, signal), options))
}
