export { count } from 'marquet'
