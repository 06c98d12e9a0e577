// S3's ListObjectsV2, page after page.

import { SourceError } from '../../base/errors.js'
import type { HttpClient } from '../remote/client.js'
import { type Reply, RetryableError } from '../remote/reply.js'
import type { S3Target } from './bucket.js'
import { elementsOf, readXml, textOf } from './replies.js'

/** A page has 1,000 keys of at most 1,024 bytes, each of which may be escaped. */
const MAX_PAGE_BYTES = 16 << 20

/** An object, or a folder if the key ends in a slash. */
export interface Entry {
  readonly key: string
  readonly size: number
}

interface Page {
  readonly entries: readonly Entry[]
  readonly next: string | undefined
}

const malformed = (): SourceError => new SourceError('the reply is not an S3 listing; check the endpoint')

function decodeKey(text: string): string {
  try {
    return decodeURIComponent(text.replaceAll('+', ' '))
  } catch {
    throw malformed()
  }
}

async function readPage(reply: Reply): Promise<Page> {
  const xml = await readXml(reply, MAX_PAGE_BYTES)
  if (!xml.includes('<ListBucketResult')) throw malformed()
  if (!xml.includes('</ListBucketResult>')) throw new RetryableError('the listing was cut short')
  // Not every service heeds the request to encode keys.
  const isEncoded = textOf(xml, 'EncodingType') === 'url'
  function entryOf(key: string | undefined, size: number): Entry {
    if (!key || !Number.isSafeInteger(size) || size < 0) throw malformed()
    return { key: isEncoded ? decodeKey(key) : key, size }
  }
  const entries = [
    ...elementsOf(xml, 'Contents').map(item => entryOf(textOf(item, 'Key'), Number(textOf(item, 'Size')))),
    ...elementsOf(xml, 'CommonPrefixes').map(item => entryOf(textOf(item, 'Prefix'), 0)),
  ]
  if (textOf(xml, 'IsTruncated') !== 'true') return { entries, next: undefined }
  const next = textOf(xml, 'NextContinuationToken')
  if (!next) throw new SourceError('the listing is incomplete, and the server gives no way to continue it')
  return { entries, next }
}

/** With a delimiter, each folder below the prefix is one entry. */
export async function listObjects(
  client: HttpClient,
  targetOf: (query: Record<string, string | undefined>) => S3Target,
  query: { readonly prefix: string; readonly delimiter?: '/' },
  signal: AbortSignal | undefined,
): Promise<Entry[]> {
  const pages: Page[] = []
  const tokens = new Set<string | undefined>()
  let token: string | undefined
  do {
    const target = targetOf({ 'list-type': '2', 'encoding-type': 'url', ...query, 'continuation-token': token })
    if (tokens.has(token)) throw new SourceError('the server repeats a page of the listing', { file: target.name })
    tokens.add(token)
    const page = await client.get(target, { receive: readPage }, signal)
    pages.push(page)
    token = page.next
  } while (token !== undefined)
  return pages.flatMap(page => page.entries)
}
