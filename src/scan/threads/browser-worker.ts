// The entry point of a Web Worker. Its first message is the kernels.

import { soon } from '../../base/pace.js'
import { adoptKernels } from '../../wasm/reading-modules.js'
import { READY } from './messages.js'
import { serve } from './serve.js'

const take = serve({ post: (report, transfer) => postMessage(report, { transfer }), soon })

self.onmessageerror = () => {
  throw new Error('a message to it could not be read')
}
self.onmessage = ({ data: kernels }) => {
  adoptKernels(kernels)
  self.onmessage = ({ data }) => take(data)
  postMessage(READY)
}
