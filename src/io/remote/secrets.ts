import { messageOf } from '../../base/errors.js'

/** A shorter value is more likely an ordinary word of the message than a secret. */
const MIN_SECRET_LENGTH = 6

/** What a request carried that no message may show. */
export function secretsOf(url: string, headers: Headers): string[] {
  const { search, searchParams } = new URL(url)
  const values = [search.slice(1), ...searchParams.values(), ...search.split(/[&=]/), ...headers.values()]
  return values
    .flatMap(value => [value, value.slice(value.indexOf(' ') + 1)])
    .filter(text => text.length >= MIN_SECRET_LENGTH)
}

/** A runtime's or a user's `fetch` may put the URL or the headers in its message. */
export function describeFailure(error: unknown, secrets: readonly string[]): string {
  const { cause } = (error ?? {}) as Error
  const detail = cause instanceof Error ? cause.message || (cause as { code?: string }).code : undefined
  const text = `${messageOf(error)}${detail ? ` (${detail})` : ''}`.replace(/\/\/[^\s/]*@/g, '//').replace(/\?\S+/g, '')
  return secrets.reduce((left, secret) => left.replaceAll(secret, '…'), text)
}
