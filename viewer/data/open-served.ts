// Opens what `marquet view` offers.

import { SourceError } from '../../src/base/errors.js'
import {
  type DeltaContents,
  type DeltaVersion,
  decodeContents,
  HISTORY_ID,
  type IcebergContents,
  REMOTE_HEADER,
  versionId,
} from '../../src/cli/view/protocol.js'
import type { Commit } from '../../src/delta/history.js'
import { Log } from '../../src/delta/log.js'
import { type LogState, replay } from '../../src/delta/snapshot.js'
import { Schema } from '../../src/iceberg/schema/schema.js'
import type { ByteSource } from '../../src/io/byte-source.js'
import { type Entry, Store, StorePath } from '../../src/io/store.js'
import { type Storage, withoutSecrets } from '../../src/table/storage.js'
import { cachedStorage } from './byte-cache.js'
import { openDelta } from './open-delta.js'
import { openFiles } from './open-files.js'
import { openIceberg } from './open-iceberg.js'
import type { Opening, Source } from './source.js'

/** The server has tried again already where that helps, and its reply says what went wrong. */
async function ask(url: string, file: string | undefined, init: RequestInit): Promise<[Uint8Array, Headers]> {
  try {
    const response = await fetch(url, init)
    if (!response.ok) throw new SourceError(await response.text(), { file })
    return [new Uint8Array(await response.arrayBuffer()), response.headers]
  } catch (cause) {
    if (cause instanceof SourceError || init.signal?.aborted) throw cause
    throw new SourceError('marquet view does not answer; it may have been stopped', { cause })
  }
}

const urlOf = (id: string | number): string => `file?${new URLSearchParams({ id: String(id) })}`

/** The planner joins a remote file's reads into few requests. A local file's are cheap, so it takes only what it needs. */
function servedSource(id: string | number, name: string, size: number, isRemote: boolean): ByteSource {
  async function read(offset: number, length: number, signal?: AbortSignal): Promise<Uint8Array> {
    const [bytes] = await ask(urlOf(id), name, { signal, headers: { range: `bytes=${offset}-${offset + length - 1}` } })
    return bytes
  }
  return { name, size, read, fetchedFrom: isRemote ? size : undefined }
}

async function measuredSource(id: string | number, name: string): Promise<ByteSource> {
  // Unlike HEAD, this has room for the reason of a failure.
  const [, headers] = await ask(urlOf(id), name, { headers: { range: 'bytes=-1' } })
  return servedSource(id, name, Number(headers.get('content-range')?.split('/')[1]), headers.has(REMOTE_HEADER))
}

const SERVED: Omit<Storage, 'resolve'> = {
  nameOf: withoutSecrets,
  locationOf: withoutSecrets,
  open: path => measuredSource(path, withoutSecrets(path)),
  readAll: async (path, signal) => (await ask(urlOf(path), withoutSecrets(path), { signal }))[0],
}

async function askForJson<Reply>(id: string, signal?: AbortSignal): Promise<Reply> {
  const [bytes] = await ask(urlOf(id), undefined, { signal })
  return JSON.parse(new TextDecoder().decode(bytes))
}

/** A log that lists only the files of one version. */
class ServedLog extends Store {
  readonly nameOf = SERVED.nameOf
  readonly open = SERVED.open
  readonly #names: readonly string[]

  constructor(names: readonly string[]) {
    super()
    this.#names = names
  }

  override locationOf(path: string): string {
    return path
  }

  readAll(path: string): Promise<Uint8Array> {
    return SERVED.readAll(path, undefined)
  }

  async readIfPresent(): Promise<undefined> {}

  async list(): Promise<Entry[]> {
    return this.#names.map(path => ({ path }))
  }
}

async function openServedDelta(
  { title, name, options, folder, version }: DeltaContents,
  signal: AbortSignal,
): Promise<Source> {
  const storage = cachedStorage(SERVED)
  async function stateAt(wanted: number, signal: AbortSignal): Promise<LogState> {
    const { names, properties } = await askForJson<DeltaVersion>(versionId(wanted), signal)
    const state = await replay(new Log(new StorePath(new ServedLog(names), folder), storage, options), wanted, signal)
    return { ...state, metadata: { ...state.metadata, properties } }
  }
  const commits = (): Promise<Commit[]> => askForJson(HISTORY_ID)
  return openDelta(title, name, { start: await stateAt(version, signal), stateAt, commits }, options)
}

function openServedIceberg(contents: IcebergContents): Source {
  const { schemas, currentSchema } = contents.metadata
  const metadata = {
    ...contents.metadata,
    schemas: schemas.map(Schema.fromJSON),
    currentSchema: Schema.fromJSON(currentSchema),
  }
  return openIceberg({ ...contents, metadata }, SERVED)
}

export async function openServed(signal: AbortSignal, opening: Opening = {}): Promise<Source> {
  const [bytes] = await ask('contents', undefined, { signal })
  const contents = decodeContents(new TextDecoder().decode(bytes))
  if (contents.kind === 'iceberg') return openServedIceberg(contents)
  if (contents.kind === 'delta') return openServedDelta(contents, signal)
  const found = contents.files.map(({ isLocal, ...file }, id) => ({
    ...file,
    source: async () =>
      file.size === undefined ? measuredSource(id, file.name) : servedSource(id, file.name, file.size, !isLocal),
  }))
  return openFiles(contents, found, signal, opening)
}
