// The writer's compressors. As in `../index.ts`, every range is followed by 64 bytes of slack.

export { lz4Compress } from './lz4'
export { snappyCompress } from './snappy'

/** The first address past the kernels' own tables. */
export function heapStart(): usize {
  return __heap_base
}
