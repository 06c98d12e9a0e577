import { join } from 'node:path'
import { fileOf } from '../support/one-column.js'
import { tempFolder } from '../support/temp-folder.js'
import { INT32, required } from '../support/writer/index.js'

export const idFile = (...ids: number[]): Uint8Array => fileOf(required('id', INT32), ids)

/** Gives a function that writes files into a new folder, and returns its path. A number is a file with that one `id`. */
export function treeMaker(): (files: Record<string, number | string | Uint8Array>) => string {
  const folder = tempFolder()
  let count = 0
  return files => {
    const root = `tree${count++}`
    for (const [name, content] of Object.entries(files))
      folder.write(join(root, name), typeof content === 'number' ? idFile(content) : content)
    return join(folder.path, root)
  }
}
