import type { Picked } from './open-picked.js'

async function gather(entry: FileSystemEntry, picked: Map<string, File>): Promise<void> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject))
    picked.set(entry.fullPath.slice(1), file)
    return
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader()
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject))
    if (entries.length === 0) return
    await Promise.all(entries.map(inner => gather(inner, picked)))
  }
}

export const pickedFrom = (files: Iterable<File>): Picked =>
  new Map(Array.from(files, file => [file.webkitRelativePath || file.name, file]))

/** Must be called while the drop is being handled. Only folders go through entries, which a `file:` page may not read. */
export async function droppedOn({ items, files }: DataTransfer): Promise<Picked> {
  const entries = Array.from(items).flatMap(item => item.webkitGetAsEntry() ?? [])
  if (!entries.some(({ isDirectory }) => isDirectory)) return pickedFrom(files)
  const picked = new Map<string, File>()
  await Promise.all(entries.map(entry => gather(entry, picked)))
  return picked
}
