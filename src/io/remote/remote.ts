import type { FoundFile } from '../open-source.js'
import { HttpClient, type Target } from './client.js'
import { HttpSource } from './http-source.js'
import type { RemoteOptions } from './options.js'
import { TAIL_BYTES } from './probe.js'
import { urlTarget } from './url-target.js'

/** What one dataset's remote files share. */
export class Remote {
  readonly options: RemoteOptions
  readonly client: HttpClient
  #keptBytes = 0

  constructor(options: RemoteOptions) {
    this.options = options
    this.client = new HttpClient(options)
  }

  /** Opens the file anew for each scan, unless that would mean downloading it whole again. */
  opener(target: Target | (() => Target)): FoundFile['source'] {
    let downloaded: HttpSource | undefined
    return async signal => {
      if (downloaded) return downloaded
      const source = await HttpSource.open(typeof target === 'function' ? target() : target, this.client, signal)
      source.onDownload = () => {
        if (downloaded || this.#keptBytes + source.size > this.client.maxDownloadBytes) return
        this.#keptBytes += source.size
        downloaded = source
      }
      if (source.fetchedFrom === 0 && source.size > TAIL_BYTES) source.onDownload()
      return source
    }
  }

  fileAt(url: URL): FoundFile {
    // A new one for each opening, since a redirect may lead elsewhere by then.
    const target = (): Target => urlTarget(url, this.options)
    const folders = url.pathname.split('/').slice(1, -1)
    return { name: target().name, folders, rootDepth: folders.length, source: this.opener(target) }
  }
}
