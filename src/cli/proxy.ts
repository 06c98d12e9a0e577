// Sends the command's requests through the proxy that the environment names, by curl's rules. Node's `fetch` knows none.

import { BlockList, isIP } from 'node:net'
import type { Dispatcher } from 'undici'
import { InvalidArgumentError, messageOf, SourceError } from '../base/errors.js'

/** curl's, for any proxy but an `https:` one. */
const DEFAULT_PORT = 1080

/** The name of the variable that is set, in lower case or else in upper. An empty one counts as unset. */
function variableFor(prefix: string): string | undefined {
  // Under CGI, a client's `Proxy` header arrives as HTTP_PROXY.
  const isForgeable = prefix === 'http' && process.env.REQUEST_METHOD !== undefined
  const name = `${prefix}_proxy`
  return (isForgeable ? [name] : [name, name.toUpperCase()]).find(spelling => process.env[spelling])
}

/** No message shows the variable's value, which may hold a password. */
function proxyIn(variable: string): URL {
  const value = (process.env[variable] as string).trim()
  const text = value.includes('://') ? value.replace(/^socks5h:/i, 'socks5:') : `http://${value}`
  if (!/^(https?|socks5):\/\/./i.test(text) || !URL.canParse(text))
    throw new InvalidArgumentError(`${variable} must be an http:, https: or socks5: URL, such as http://proxy:3128`)
  const url = new URL(text)
  if (url.protocol !== 'https:' && !/:\d+(\/.*)?$/.test(text)) url.port = String(DEFAULT_PORT)
  return url
}

const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4')

/** Whether `NO_PROXY` lists an IP address, or a CIDR range that holds it. undici matches only names. */
function listsAddress(noProxy: string, hostname: string): boolean {
  const address = hostname.replace(/^\[|\]$/g, '')
  if (!isIP(address)) return false
  const listed = new BlockList()
  const width = isIP(address) === 6 ? 128 : 32
  for (const [, start, bits = width] of noProxy.matchAll(/([^\s,/]+)(?:\/(\d+))?/g))
    if (isIP(start) === isIP(address) && Number(bits) <= width) listed.addSubnet(start, Number(bits), familyOf(start))
  return listed.check(address, familyOf(address))
}

const rootCause = (error: unknown): unknown => (error instanceof Error && error.cause ? rootCause(error.cause) : error)

/** Replaces the global `fetch` if a proxy is set. Returns the function that closes its connections. */
export function useProxies(): () => void {
  const agents = new Map<string, Dispatcher>()
  const direct = globalThis.fetch
  const noProxy = process.env[variableFor('no') ?? '']?.trim() ?? ''

  async function proxied(input: string | URL | Request, init?: RequestInit): Promise<Response> {
    const url = new URL(String(input))
    const variable = variableFor(url.protocol.slice(0, -1)) ?? variableFor('all')
    if (!variable || listsAddress(noProxy, url.hostname)) return direct(input, init)
    const { href, username, password } = proxyIn(variable)
    // undici would drop a login that has no password.
    const token = username && !password ? `Basic ${btoa(`${decodeURIComponent(username)}:`)}` : undefined
    const undici = await import('undici')
    // Without `proxyTunnel`, only https: goes through CONNECT, which proxies often allow for no other port.
    const dispatcher =
      agents.get(variable) ??
      new undici.EnvHttpProxyAgent({ httpProxy: href, httpsProxy: href, noProxy, token, proxyTunnel: false })
    agents.set(variable, dispatcher)
    try {
      return (await undici.fetch(url, { ...(init as object), dispatcher })) as unknown as Response
    } catch (error) {
      const reason = messageOf(rootCause(error))
      const status = /^Proxy .*\((40\d)\)/.exec(reason)?.[1]
      if (!status) throw new Error(`fetch failed with ${variable} set (${reason})`)
      const refusal = status === '407' ? 'wants a valid login, as in http://user:password@host:port' : 'refused'
      throw new SourceError(`the proxy in ${variable} ${refusal} (HTTP ${status})`)
    }
  }

  // Bun's and Deno's `fetch` read these variables themselves.
  const isNode = !process.versions.bun && !process.versions.deno
  if (isNode && noProxy !== '*' && ['http', 'https', 'all'].some(variableFor)) globalThis.fetch = proxied
  return () => {
    for (const agent of agents.values()) void agent.destroy()
  }
}
