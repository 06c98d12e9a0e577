import { CorruptFileError } from '../base/errors.js'
import type { ByteSource } from '../io/byte-source.js'
import type { Place } from './places/place.js'
import { canonical, type Places, withoutSecrets } from './places/places.js'

/** A table's files, by the paths that its metadata and manifests record. */
export interface Storage {
  open(recordedPath: string, signal: AbortSignal | undefined): Promise<ByteSource>
  /** One request, where the file is remote. */
  readAll(recordedPath: string, signal: AbortSignal | undefined): Promise<Uint8Array>
  /** What messages call the file. It holds no secret. */
  nameOf(recordedPath: string): string
  /** What a task finds the file by. It holds no secret. */
  locationOf(recordedPath: string): string
  /** The only origin that `headers` are sent to. */
  readonly origin?: string
}

/** Where a table says that it is, and where it was found. */
export interface Move {
  readonly from: string
  readonly to: Place
}

function climbsOut(path: string): boolean {
  let depth = 0
  for (const name of path.split(/[\\/]/)) {
    if (name === '..' && --depth < 0) return true
    if (name !== '..' && name !== '.' && name !== '') depth++
  }
  return false
}

/** The rest of a path that lies in `folder`. Both are as a table records them. */
export function pathBelow(folder: string, recordedPath: string): string | undefined {
  const prefix = canonical(`${folder.replace(/(?<!\/)\/+$/, '')}/`)
  const path = canonical(recordedPath)
  // The location `.` leaves no prefix, and holds only relative paths.
  if (prefix === '' && /^(\/|[a-z][a-z\d+.-]*:)/i.test(path)) return undefined
  return path.startsWith(prefix) ? path.slice(prefix.length) : undefined
}

export function storageOf(places: Places, move?: Move): Storage {
  function placeOf(recordedPath: string): Place {
    const rest = move && pathBelow(move.from, recordedPath)
    if (!move || rest === undefined) return places.recorded(recordedPath)
    if (climbsOut(rest))
      throw new CorruptFileError("the path leads out of the table's folder", { file: withoutSecrets(recordedPath) })
    return move.to.child(rest)
  }
  return {
    open: async (path, signal) => placeOf(path).open(signal),
    readAll: async (path, signal) => placeOf(path).readAll(signal),
    locationOf: path => placeOf(path).location,
    origin: places.origin,
    nameOf(path) {
      try {
        return placeOf(path).name
      } catch {
        // The fault is reported when the file is read, which it may never be.
        return withoutSecrets(path)
      }
    },
  }
}
