// One request for JSON, to a catalog or to its token endpoint.

import { SourceError } from '../../base/errors.js'
import { DEFAULT_LIMITS, type Limits } from '../../base/limits.js'
import type { HttpClient, Target } from '../../io/remote/client.js'
import { describeFailure, secretsOf } from '../../io/remote/client.js'
import type { Reply } from '../../io/remote/reply.js'
import { urlTarget } from '../../io/remote/url-target.js'
import type { JsonNode } from '../json/node.js'
import { parseJson, readDocument } from '../json/parse.js'
import { wholeBody } from '../places/place.js'

const MAX_ERROR_BYTES = 1 << 20
const MAX_MESSAGE_LENGTH = 500

export interface JsonRequest<T> {
  readonly url: URL
  readonly headers: Headers
  /** Makes it a POST. */
  readonly form?: URLSearchParams
  /** What the server's message must not repeat, besides the headers' values. */
  readonly secrets: readonly string[]
  /** What the reply should be, to complete "it is not …". */
  readonly kind: string
  readonly limits?: Limits
  read(root: JsonNode): T
  /** Hears the status of a refusal. What it returns is the reason where the server gives none. */
  refused?(status: number): string | undefined
}

/** From the catalog's error model, OAuth's, or a gateway's plain `message`. */
async function messageIn(reply: Reply): Promise<string | undefined> {
  const body = Object(parseJson(new TextDecoder().decode(await reply.bytes(MAX_ERROR_BYTES))))
  const parts: unknown[] = [
    body.error?.message ?? body.error?.type ?? body.error ?? body.message,
    body.error_description,
  ]
  return parts.filter(part => typeof part === 'string' && part !== '').join(': ') || undefined
}

export async function requestJson<T>(
  client: HttpClient,
  request: JsonRequest<T>,
  signal: AbortSignal | undefined,
): Promise<T> {
  const { name, address } = urlTarget(request.url, { headers: request.headers })
  async function detail(reply: Reply): Promise<string | undefined> {
    const message = await messageIn(reply)
    const secrets = [...request.secrets, ...secretsOf(name, (await address()).headers)]
    return message && describeFailure(message, secrets).slice(0, MAX_MESSAGE_LENGTH)
  }
  const target: Target = {
    name,
    address: async () => ({ ...(await address()), form: request.form }),
    detail,
    async explain(reply) {
      const fallback = request.refused?.(reply.status)
      return (await detail(reply)) ?? fallback
    },
  }
  const { limits = DEFAULT_LIMITS } = request
  const bytes = await client.get(target, { receive: reply => wholeBody(reply, limits) }, signal)
  return readDocument(bytes, { file: name, kind: request.kind, Fault: SourceError, limits }, request.read)
}
