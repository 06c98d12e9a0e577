import type { Limits } from '../../base/limits.js'
import type { HttpClient } from '../../io/remote/client.js'
import { HttpSource } from '../../io/remote/http-source.js'
import type { Reply } from '../../io/remote/reply.js'
import type { Bucket, S3Target } from '../../io/s3/bucket.js'
import type { S3Location } from '../../io/s3/config.js'
import { listObjects } from '../../io/s3/list-objects.js'
import { type Place, wholeBody } from './place.js'

/** Each key may have credentials of its own. */
export type BucketFinder = (location: S3Location) => Bucket

export function s3Place(location: S3Location, client: HttpClient, bucketFor: BucketFinder, limits: Limits): Place {
  const { bucket, path: key } = location
  const folder = key.replace(/(?<!\/)\/+$/, '')
  const prefix = folder && `${folder}/`
  const name = `s3://${bucket}/${key}`
  const at = (path: string): Place => s3Place({ bucket, path }, client, bucketFor, limits)
  const receive = (reply: Reply): Promise<Uint8Array> => wholeBody(reply, limits)
  return {
    kind: 's3',
    name,
    location: name,
    baseName: folder.slice(folder.lastIndexOf('/') + 1),
    child: rest => at(prefix + rest),
    parent: () => at(folder.slice(0, folder.lastIndexOf('/') + 1)),
    open: async signal => HttpSource.open(bucketFor(location).object(key), client, signal),
    readAll: async signal => client.get(bucketFor(location).object(key), { receive }, signal),
    async readIfPresent(signal) {
      const target = bucketFor(location).object(key)
      return client.get(target, { receive }, signal).catch(error => {
        if (target.refusal?.kind === 'missing' || target.refusal?.kind === 'denied') return undefined
        throw error
      })
    },
    async list(signal, isOptional) {
      let latest: S3Target | undefined
      function targetOf(query: Record<string, string | undefined>): S3Target {
        latest = bucketFor(location).listing(name, query)
        return latest
      }
      const entries = await listObjects(client, targetOf, { prefix, delimiter: '/' }, signal).catch(error => {
        if (isOptional && latest?.refusal?.kind === 'denied') return undefined
        throw error
      })
      return entries?.map(entry => entry.key.slice(prefix.length))
    },
  }
}
