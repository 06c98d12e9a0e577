import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { type Flags, refuseFlags } from '../flags.js'
import { KEY_FLAGS } from '../keys.js'
import { print } from '../output.js'
import { checkTextFlags, formatsOfText } from '../sources.js'
import { openOperands } from '../table-source.js'
import type { TextFlags } from '../text-flags.js'
import { offerDelta } from './offer-delta.js'
import { offerFiles } from './offer-files.js'
import { offerIceberg } from './offer-iceberg.js'
import type { SourceName } from './protocol.js'
import { nameOfSource, redactedLocation } from './secrets.js'
import { type Offer, serve } from './server.js'

export interface ViewFlags extends Flags, TextFlags {
  readonly port?: number
  readonly open: boolean
}

/** All of the command's chunks lie in `dist`. */
const PAGE = new URL('viewer/index.html', import.meta.url)

const OPENERS: Partial<Record<NodeJS.Platform, string>> = { darwin: 'open', win32: 'explorer.exe' }

/** A failure to open a browser is ignored, since the address has been printed. */
function openBrowser(url: string): void {
  const opener = process.env.BROWSER || (OPENERS[process.platform] ?? 'xdg-open')
  // The browser gets a process group of its own, so that Ctrl-C does not end it too.
  spawn(opener, [url], { stdio: 'ignore', detached: true })
    .on('error', () => {})
    .unref()
}

function nameOf(operands: readonly string[], { header, catalog, warehouse, catalogPrefix: prefix }: Flags): SourceName {
  const name = nameOfSource(operands, header !== undefined)
  return catalog === undefined ? name : { ...name, catalog: { url: redactedLocation(catalog), warehouse, prefix } }
}

function offerOf(operands: readonly string[], flags: ViewFlags): Promise<Offer> {
  const name = nameOf(operands, flags)
  const formats = formatsOfText(operands, flags)
  checkTextFlags(flags, formats)
  const files = (): Promise<Offer> => offerFiles(operands, name, flags)
  if (formats) return files()
  return openOperands(operands, flags, {
    files,
    table: ({ format, table }) =>
      format === 'delta' ? offerDelta(table, name, flags) : offerIceberg(table, name, flags),
  })
}

export async function view(operands: readonly string[], flags: ViewFlags): Promise<void> {
  // Whoever learns the address could fetch a key that the server held, or the plaintext that it made.
  refuseFlags(
    flags,
    KEY_FLAGS,
    'does not apply to the viewer, whose server holds no key; the page asks for keys or a key file',
  )
  const offer = await offerOf(operands, flags)
  const { server, url } = await serve(await readFile(PAGE, 'utf8'), offer, flags.port ?? 0)
  await print(`${url}\n`).catch(error => {
    server.close()
    throw error
  })
  if (process.stderr.isTTY) process.stderr.write('Press Ctrl-C to stop.\n')
  if (flags.open) openBrowser(url)
  await once(server, 'close')
}
