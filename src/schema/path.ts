/** Names joined with dots. One that holds a dot or a quote, or is empty, is quoted. */
export function formatPath(path: readonly string[]): string {
  return path.map(name => (/^[^."]+$/.test(name) ? name : `"${name.replaceAll('"', '""')}"`)).join('.')
}
