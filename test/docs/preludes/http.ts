export { open } from 'marquet'

export const token = 'secret'
