import { readFileSync } from 'node:fs'

export { open } from 'marquet'

const keys = JSON.parse(readFileSync('keys.json', 'utf8'))
export const footerKey = Buffer.from(keys.footer, 'hex')
export const salaryKey = Buffer.from(keys.columns.salary, 'hex')
export const kms = {
  unwrap: async (metadata: Uint8Array) => (Buffer.from(metadata).toString() === 'salary' ? salaryKey : footerKey),
}
