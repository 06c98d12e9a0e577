// How a worker reaches a task's files.

import { aFunction, invalidArgument, type OptionCheck, optionsOf } from '../base/arguments.js'
import { checkKeyOptions, type KeyOptions } from '../crypto/key-options.js'
import type { ByteSource } from '../io/byte-source.js'
import { fromHadoop, Stores } from '../io/open-source.js'
import { REMOTE_CHECKS, type RemoteOptions } from '../io/remote/options.js'
import { originOf } from '../io/schemes.js'
import { type StoredTask, tablePartOf } from '../scan/stored/format.js'

/**
 * The credentials, keys and callbacks with which a worker reaches its tasks' files, since a task holds none. Give all
 * tasks the same object, and they share connections and credentials.
 *
 * The stores take the same defaults from the environment as in `open`. What a catalog has vended or would sign stays
 * with the planner, so a worker needs keys of its own. For a table's task, `headers` go only to the origin of the
 * table's own URL.
 */
export interface TaskAccess extends RemoteOptions {
  /** The keys of encrypted files. */
  readonly keys?: KeyOptions
  /**
   * Gives the path or URL at which this machine finds a file that a task names: under another mount point, say, or
   * freshly signed.
   *
   * A copy of a file must keep its modification time. A task's `location` has no login and no query, so the URLs of
   * different files must differ in more than those.
   */
  readonly locate?: (location: string) => string | URL | Promise<string | URL>
}

export const checkAccess: OptionCheck = optionsOf<TaskAccess>({
  ...REMOTE_CHECKS,
  keys: checkKeyOptions,
  locate: aFunction,
})

export type OpenLocation = (location: string, signal: AbortSignal | undefined) => Promise<ByteSource>

type Connections = Record<'withHeaders' | 'withoutHeaders', Stores>

const connections = new WeakMap<TaskAccess, Connections>()

function connect(access: TaskAccess): Connections {
  return { withHeaders: new Stores(access), withoutHeaders: new Stores({ ...access, takesHeaders: () => false }) }
}

/** A table's metadata may name any host or account, so the headers and credentials for a table go only to its own. */
function takesHeaders(location: string, task: StoredTask): boolean {
  const part = tablePartOf(task)
  return !part || (part.origin !== undefined && originOf(location) === part.origin)
}

export function openerFor(task: StoredTask, access: TaskAccess): OpenLocation {
  return async (location, signal) => {
    const found = access.locate ? await access.locate(location) : location
    if (typeof found !== 'string' && !(found instanceof URL))
      throw invalidArgument('what access.locate gives', 'a path or a URL', found)
    const shared = connections.get(access) ?? connect(access)
    connections.set(access, shared)
    const stores = takesHeaders(location, task) ? shared.withHeaders : shared.withoutHeaders
    const { store, path } = await stores.resolve(fromHadoop(found))
    return store.open(path, signal)
  }
}
