import { SourceError } from '../../src/base/errors.js'
import type { Picked } from './open-picked.js'

/** Only Chromium has the method. */
type DroppedItem = DataTransferItem & { getAsFileSystemHandle?(): Promise<FileSystemHandle | null> }

async function gatherEntry(entry: FileSystemEntry, picked: Map<string, File>): Promise<void> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject))
    picked.set(entry.fullPath.slice(1), file)
    return
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader()
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject))
    if (entries.length === 0) return
    await Promise.all(entries.map(inner => gatherEntry(inner, picked)))
  }
}

async function gatherHandle(handle: FileSystemHandle | null, picked: Map<string, File>, folder = ''): Promise<void> {
  if (!handle) throw new Error('the browser gave no handle')
  const path = folder + handle.name
  if (handle instanceof FileSystemFileHandle) picked.set(path, await handle.getFile())
  else
    for await (const inner of (handle as FileSystemDirectoryHandle).values())
      await gatherHandle(inner, picked, `${path}/`)
}

export const pickedFrom = (files: Iterable<File>): Picked =>
  new Map(Array.from(files, file => [file.webkitRelativePath || file.name, file]))

/** Must be called while the drop is being handled. Chromium lets a `file:` page read a folder by its handle, but not by its entry. */
export async function droppedOn({ items, files }: DataTransfer): Promise<Picked> {
  const dropped = Array.from<DroppedItem>(items).flatMap(item => {
    const entry = item.webkitGetAsEntry()
    return entry ? [{ item, entry }] : []
  })
  if (!dropped.some(({ entry }) => entry.isDirectory)) return pickedFrom(files)
  const picked = new Map<string, File>()
  const gather = async (item: DroppedItem, entry: FileSystemEntry): Promise<void> =>
    location.protocol === 'file:' && item.getAsFileSystemHandle
      ? gatherHandle(await item.getAsFileSystemHandle(), picked)
      : gatherEntry(entry, picked)
  try {
    await Promise.all(dropped.map(({ item, entry }) => gather(item, entry)))
  } catch (cause) {
    throw new SourceError('the browser does not let this page read the dropped folder; use "Choose a folder"', {
      cause,
    })
  }
  return picked
}
