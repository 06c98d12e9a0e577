// The table of scalar functions and operators.

import type { Call } from '../expr/expression.js'
import { ARITHMETIC } from './functions/arithmetic.js'
import { CASTS } from './functions/casts.js'
import { CHOICES } from './functions/choices.js'
import { CONDITIONS } from './functions/conditions.js'
import { NESTED } from './functions/nested.js'
import { PATTERNS } from './functions/patterns.js'
import { TEXT } from './functions/text.js'
import { TIMES } from './functions/times.js'
import type { ScalarFunction } from './scalar-function.js'

export const FUNCTIONS = new Map(
  [ARITHMETIC, CASTS, CHOICES, CONDITIONS, NESTED, PATTERNS, TEXT, TIMES].flatMap(Object.entries),
) as ReadonlyMap<string, ScalarFunction>

export const functionOf = ({ fn }: Call): ScalarFunction => FUNCTIONS.get(fn) as ScalarFunction
