export const token = 'secret'
