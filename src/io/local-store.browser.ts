import { UnsupportedError } from '../base/errors.js'

export async function findLocalFiles(): Promise<never> {
  throw new UnsupportedError('a browser has no paths; pass a File, a Blob or a URL')
}
