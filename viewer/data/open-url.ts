import { InvalidArgumentError, SourceError } from '../../src/base/errors.js'
import { nameOfSource } from '../../src/cli/view/secrets.js'
import { folderOf } from '../../src/delta/log.js'
import { deltaTableAt } from '../../src/delta/table.js'
import { openTable as findIceberg } from '../../src/iceberg/open-table.js'
import { METADATA_ENDING } from '../../src/io/folder-rules.js'
import { fileFinder } from '../../src/io/open-source.js'
import type { OpenTableOptions } from '../../src/table/options.js'
import { FileIO, storageOf } from '../../src/table/storage.js'
import { tableFormatOf } from '../../src/table-formats/recognise.js'
import { cachedStorage } from './byte-cache.js'
import { openDelta, versionsOf } from './open-delta.js'
import { openFiles } from './open-files.js'
import { openIceberg } from './open-iceberg.js'
import type { Opening, Source } from './source.js'

/** A browser gives no reason when CORS forbids a request, so a refusal looks like a passing failure. More tries would only delay the news. */
const HTTP = { attempts: 3 }

async function openTable(url: string, options: OpenTableOptions): Promise<Source> {
  if ((await tableFormatOf(url, options)) === 'iceberg') {
    const { name, metadata, storage } = (await findIceberg(url, options)).parts
    return openIceberg({ title: name, name: nameOfSource([url]), metadata, options: {} }, storage)
  }
  const io = await FileIO.create(options, url)
  const root = io.given(url)
  const storage = cachedStorage(storageOf(io, { from: folderOf(root), to: root }))
  return openDelta(root.name, nameOfSource([url]), versionsOf(await deltaTableAt(root, storage, options)))
}

function partOfTable({ origin, pathname }: URL, part: RegExp): InvalidArgumentError {
  const reason = `it looks like a part of a table; give the folder above it, ${origin}${pathname.replace(part, '')}`
  return new InvalidArgumentError(reason, { file: origin + pathname })
}

/** A file, or a table if the URL is that of a folder or a metadata file. */
export async function openUrl(text: string, signal: AbortSignal, opening: Opening = {}): Promise<Source> {
  const url = URL.canParse(text, location.href) ? new URL(text, location.href) : undefined
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:')
    throw new InvalidArgumentError('the page takes http: and https: URLs; for any other source, run marquet view')
  if (/\/_delta_log(\/|\/[^/]+\.json)?$/.test(url.pathname)) throw partOfTable(url, /_delta_log.*/)
  if (url.pathname.endsWith('/') || METADATA_ENDING.test(url.pathname)) {
    const part = /(?<=\/)(meta)?data\/$/
    return openTable(url.href, { http: HTTP, signal }).catch(error => {
      // A table may itself have such a name.
      throw error instanceof SourceError && /version-hint/.test(error.reason) && part.test(url.pathname)
        ? partOfTable(url, part)
        : error
    })
  }
  const found = await fileFinder({ http: HTTP, signal })(url)
  return openFiles(
    { title: found[0].name, name: nameOfSource([url.href]), options: {}, settings: {} },
    found,
    signal,
    opening,
  )
}
