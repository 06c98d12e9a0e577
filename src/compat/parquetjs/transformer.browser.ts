import { UnsupportedError } from '../../index.js'

export class ParquetTransformer {
  constructor() {
    throw new UnsupportedError(
      'a ParquetTransformer is a Node stream; in a browser, pass a WritableStream to openStream',
    )
  }
}
