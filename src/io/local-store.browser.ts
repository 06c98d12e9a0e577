import { UnsupportedError } from '../base/errors.js'

export function resolve(): never {
  throw new UnsupportedError('a browser has no paths; pass a File, a Blob or a URL')
}
