import { KERNELS_BASE64 } from './binary.generated.js'

export const kernelBytes = async (): Promise<BufferSource> => Buffer.from(KERNELS_BASE64, 'base64')
