import { UnsupportedError } from '../../base/errors.js'

export function localPlace(): never {
  throw new UnsupportedError('a browser has no paths; pass the URL of the table')
}
