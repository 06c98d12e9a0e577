// Finds a table's current metadata file, where no catalog says which that is.

import { CorruptFileError, SourceError } from '../base/errors.js'
import { METADATA_ENDING, VERSION_HINT } from '../io/folder-rules.js'
import type { Place } from './places/place.js'

type Signal = AbortSignal | undefined

export interface MetadataFile {
  readonly place: Place
  readonly bytes: Uint8Array
}

const ENDINGS = ['.metadata.json', '.gz.metadata.json', '.metadata.json.gz']
const VERSIONED_NAME = /^(?:v(\d+)[.-]|(\d+)-)/
const ADVICE = 'name the metadata file itself, or go through its catalog'

/** Some web servers answer with their front page for whatever they lack. */
const isWebPage = (bytes: Uint8Array): boolean => /^\s*</.test(new TextDecoder().decode(bytes.subarray(0, 64)))

async function readIfPresent(place: Place, signal: Signal): Promise<Uint8Array | undefined> {
  const bytes = await place.readIfPresent(signal)
  return bytes && place.kind === 'http' && isWebPage(bytes) ? undefined : bytes
}

async function firstOf(folder: Place, stem: string, signal: Signal): Promise<MetadataFile | undefined> {
  for (const ending of ENDINGS) {
    const place = folder.child(stem + ending)
    const bytes = await readIfPresent(place, signal)
    if (bytes) return { place, bytes }
  }
  return undefined
}

/** Undefined also for an empty hint, as a writer leaves it for a moment. */
async function readHint(folder: Place, signal: Signal): Promise<string | undefined> {
  const place = folder.child(VERSION_HINT)
  const bytes = await readIfPresent(place, signal)
  // Windows PowerShell writes UTF-16.
  const encoding = bytes?.[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8'
  const hint = new TextDecoder(encoding).decode(bytes).trim()
  if (hint.length <= 255 && !/[/\\\p{Cc}\uFFFD]/u.test(hint)) return hint.replace(METADATA_ENDING, '') || undefined
  throw new CorruptFileError('it holds neither a version number nor the name of a metadata file', { file: place.name })
}

const isSame = (a: Uint8Array, b: Uint8Array): boolean => a.length === b.length && a.every((byte, i) => byte === b[i])

/** A commit writes its metadata first and the hint afterwards, if it gets that far. So later versions may follow. */
async function fromVersion(folder: Place, hinted: bigint, signal: Signal): Promise<MetadataFile | undefined> {
  let file = await firstOf(folder, `v${hinted}`, signal)
  for (let version = hinted + 1n; file; version++) {
    const next = await firstOf(folder, `v${version}`, signal)
    // A server that gives one answer to everything must not keep this going.
    if (!next || isSame(next.bytes, file.bytes)) break
    file = next
  }
  return file
}

async function fromHint(folder: Place, hint: string, signal: Signal): Promise<MetadataFile> {
  const [, version] = /^v?(\d+)$/.exec(hint) ?? []
  const numbered = version === undefined ? undefined : await fromVersion(folder, BigInt(version), signal)
  const file = numbered ?? (await firstOf(folder, hint, signal))
  if (file) return file
  const name = `${version === undefined ? hint : `v${version}`}${ENDINGS[0]}`
  throw new SourceError(`it points to ${name}, which is missing or may not be read; ${ADVICE}`, {
    file: folder.child(VERSION_HINT).name,
  })
}

function highestVersion(names: readonly string[], folder: Place): string | undefined {
  const versions = names.flatMap(name => {
    const match = METADATA_ENDING.test(name) && VERSIONED_NAME.exec(name)
    return match ? { name, version: BigInt(match[1] ?? match[2]) } : []
  })
  const highest = versions.sort((a, b) => Number(b.version - a.version)).at(0)?.version
  const latest = versions.filter(({ version }) => version === highest).map(({ name }) => name)
  if (latest.length <= 1) return latest[0]
  // One is what a failed commit left behind, and only the catalog knows which.
  throw new SourceError(`${latest.sort().join(' and ')} each claim to be version ${highest}; ${ADVICE}`, {
    file: folder.name,
  })
}

export async function findMetadata(table: Place, signal: Signal): Promise<MetadataFile> {
  const folder = table.child('metadata')
  const hint = await readHint(folder, signal)
  if (hint !== undefined) return fromHint(folder, hint, signal)
  const names = await folder.list(signal)
  const file = table.name
  if (!names) {
    const reason = `metadata/${VERSION_HINT} is missing or may not be read, and a web server cannot be asked for a list of files`
    throw new SourceError(`${reason}; ${ADVICE}`, { file })
  }
  const name = highestVersion(names, folder)
  if (name !== undefined) return { place: folder.child(name), bytes: await folder.child(name).readAll(signal) }
  if (names.some(other => METADATA_ENDING.test(other))) {
    throw new SourceError(`none of its metadata files has a version in its name; ${ADVICE}`, { file })
  }
  throw new SourceError('there is no Iceberg table here: nothing matches metadata/*.metadata.json', { file })
}

/** Whether a folder looks like a table's. It reads no metadata. */
export async function holdsMetadata(table: Place, signal: Signal): Promise<boolean> {
  const folder = table.child('metadata')
  if (await readIfPresent(folder.child(VERSION_HINT), signal)) return true
  return (await folder.list(signal))?.some(name => METADATA_ENDING.test(name)) ?? false
}
