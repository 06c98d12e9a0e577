import { CorruptFileError } from '../../base/errors.js'
import type { Limits } from '../../base/limits.js'
import type { HttpClient, Target } from '../../io/remote/client.js'
import { HttpSource } from '../../io/remote/http-source.js'
import type { RemoteOptions } from '../../io/remote/options.js'
import type { Reply } from '../../io/remote/reply.js'
import { urlTarget } from '../../io/remote/url-target.js'
import { type Place, wholeBody } from './place.js'

const ABSENT = [403, 404, 410]

/** `=` is left alone, as in the names of partition folders that servers and logs show. */
function escapePath(path: string): string {
  if (/\p{Surrogate}/u.test(path)) throw new CorruptFileError('a path in the table is not valid Unicode')
  return encodeURIComponent(path).replaceAll('%2F', '/').replaceAll('%3D', '=')
}

/** The URL's login and query pass to the places that are derived from it, so that one token serves a whole folder. */
export function httpPlace(url: URL, client: HttpClient, headers: RemoteOptions['headers'], limits: Limits): Place {
  const path = url.pathname.replace(/(?<!\/)\/+$/, '')
  const name = url.origin + url.pathname
  const target = (): Target => urlTarget(url, { headers })
  function at(pathname: string): Place {
    return httpPlace(Object.assign(new URL(url), { pathname }), client, headers, limits)
  }
  const receive = (reply: Reply): Promise<Uint8Array> => wholeBody(reply, limits)
  const unlessAbsent = async (reply: Reply): Promise<Uint8Array | undefined> =>
    ABSENT.includes(reply.status) ? undefined : receive(reply)
  return {
    kind: 'http',
    name,
    location: name,
    baseName: path.slice(path.lastIndexOf('/') + 1),
    child: rest => at(`${path}/${escapePath(rest)}`),
    parent: () => at(path.slice(0, path.lastIndexOf('/'))),
    open: signal => HttpSource.open(target(), client, signal),
    readAll: signal => client.get(target(), { receive }, signal),
    readIfPresent: signal => client.get(target(), { expected: ABSENT, receive: unlessAbsent }, signal),
    list: async () => undefined,
  }
}
