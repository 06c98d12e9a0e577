import { UnsupportedError } from '../../base/errors.js'

export async function loadBrotli(): Promise<never> {
  throw new UnsupportedError('Brotli cannot be written in a browser')
}
