/** How far a decompression has come. The caller may move both ranges between steps, if it keeps their contents. */
@unmanaged
export class Progress {
  source: usize
  output: usize
}
