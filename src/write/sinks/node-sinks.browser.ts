import { UnsupportedError } from '../../base/errors.js'

const ADVICE = 'pass a WritableStream, or use writeBytes'

export function openPath(): never {
  throw new UnsupportedError(`a browser has no paths; ${ADVICE}`)
}

export function openNodeStream(): never {
  throw new UnsupportedError(`a browser has no Node streams; ${ADVICE}`)
}
