/** A codec outside WebAssembly. It throws for damaged input, and for output above `size`. */
export type LibraryCodec = (input: Uint8Array, size: number) => Uint8Array

/** The code with which zlib refuses to give more than it was told to. */
const CODE = 'ERR_BUFFER_TOO_LARGE'

export const tooMuchOutput = (): Error => Object.assign(new Error('it gives more'), { code: CODE })

export const isTooMuchOutput = (error: unknown): boolean => (error as { code?: unknown } | undefined)?.code === CODE
