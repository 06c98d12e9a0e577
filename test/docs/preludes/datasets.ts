export { open } from 'marquet'
