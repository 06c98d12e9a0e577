export { type Queryable, type QueryOptions, query } from './query.js'
