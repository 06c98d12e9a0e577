export { loadZstd } from './zstd-wasm.js'
