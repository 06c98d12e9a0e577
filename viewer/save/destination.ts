// Where a saved file goes. It is there whole, or not at all.

import { messageOf, TargetError } from '../../src/base/errors.js'
import { isLocal } from '../../src/io/schemes.js'
import type { Origin } from '../data/source.js'
import { el } from '../ui/dom.js'
import { type Bytes, blobOf } from './blobs.js'
import { FORMATS, type Format } from './formats.js'

/** Only Chromium has these. */
type PickedFile = FileSystemFileHandle & { remove(): Promise<void> }
declare const showSaveFilePicker: ((options: object) => Promise<PickedFile>) | undefined

/** A browser that asks where a download goes may open its Blob only once it has an answer. */
const DOWNLOAD_MS = 10 * 60_000

export interface Destination {
  readonly name: string
  /** `write` closes the stream if all goes well. */
  fill(write: (stream: Bytes) => Promise<void>): Promise<void>
}

const download = (name: string): Destination => ({
  name,
  async fill(write) {
    const href = URL.createObjectURL(await blobOf(write))
    el('a', { href, download: name }).click()
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS)
  },
})

/** The browser writes beside the file until the stream is closed. An empty file would pass for a result without rows. */
const picked = (file: PickedFile): Destination => ({
  name: file.name,
  async fill(write) {
    let stream: FileSystemWritableFileStream | undefined
    try {
      stream = await file.createWritable()
      await write(stream)
    } catch (cause) {
      await stream?.abort().catch(() => {})
      await file.remove().catch(() => {})
      throw cause instanceof DOMException ? new TargetError(messageOf(cause), { file: file.name, cause }) : cause
    }
  },
})

const isOnThisMachine = (operand: string): boolean =>
  isLocal(operand) || /^https?:\/\/(localhost|127\.[\d.]+|\[::1\])[:/]/i.test(operand)

/**
 * Undefined if the person backs out. The picker empties the file that is chosen before the page hears which it is, and any
 * name can be typed there. So where the source is on this machine, the result is a download, which replaces nothing before
 * it is whole.
 */
export async function chooseDestination(
  name: string,
  format: Format,
  origin: Origin,
): Promise<Destination | undefined> {
  if (typeof showSaveFilePicker === 'undefined' || origin.operands.some(isOnThisMachine)) return download(name)
  const { label, mediaType } = FORMATS[format]
  const types = [{ description: label, accept: { [mediaType]: [`.${format}`] } }]
  try {
    return picked(await showSaveFilePicker({ suggestedName: name, types, excludeAcceptAllOption: true }))
  } catch (error) {
    // A frame of another site, or a company's policy, may forbid the picker.
    return (error as Error).name === 'AbortError' ? undefined : download(name)
  }
}
