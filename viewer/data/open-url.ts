import { InvalidArgumentError } from '../../src/base/errors.js'
import { openTable as findTable } from '../../src/iceberg/open-table.js'
import { METADATA_ENDING } from '../../src/io/folder-rules.js'
import { fileFinder } from '../../src/io/open-source.js'
import { openFiles } from './open-files.js'
import { openTable } from './open-table.js'
import type { Source } from './source.js'

/** A browser gives no reason when CORS forbids a request, so a refusal looks like a passing failure. More tries would only delay the news. */
const HTTP = { attempts: 3 }

/** A file, or a table if the URL is that of a folder or a metadata file. */
export async function openUrl(text: string, signal: AbortSignal): Promise<Source> {
  const url = URL.canParse(text, location.href) ? new URL(text, location.href) : undefined
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new InvalidArgumentError('the page takes http: and https: URLs; for any other source, run marquet view')
  if (url.pathname.endsWith('/') || METADATA_ENDING.test(url.pathname)) {
    const { name, metadata, storage } = (await findTable(url, { http: HTTP, signal })).parts
    return openTable({ title: name, metadata, options: {} }, storage)
  }
  const found = await fileFinder({ http: HTTP, signal })(url)
  return openFiles(found[0].name, found, undefined, signal)
}
