export { intersects, open } from 'marquet'
