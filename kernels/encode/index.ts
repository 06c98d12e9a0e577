/** The first address past the kernels' own tables. */
export function heapStart(): usize {
  return __heap_base
}
