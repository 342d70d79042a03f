/** Exact arithmetic for the Game of 24. */

export const OPERATORS = ["+", "-", "*", "/"] as const;
export type Operator = (typeof OPERATORS)[number];

/** A number as it was written, a negation, or an operation. */
export type Expression =
  | string
  | { readonly negated: Expression }
  | { readonly operator: Operator; readonly left: Expression; readonly right: Expression };

/** Numerator and denominator, not reduced. A denominator of 0 marks a division by zero, and stays 0. */
export type Fraction = readonly [bigint, bigint];

/** Four numbers take under 30. The bound keeps recursion shallow whatever a reply holds. */
const MAX_TOKENS = 200;

export function operate(operator: Operator, [a, b]: Fraction, [c, d]: Fraction): Fraction {
  if (b === 0n || d === 0n) return [0n, 0n];
  if (operator === "*") return [a * c, b * d];
  if (operator === "/") return [a * d, b * c];
  return [operator === "+" ? a * d + c * b : a * d - c * b, b * d];
}

export const equals = ([a, b]: Fraction, whole: number): boolean => b !== 0n && a === BigInt(whole) * b;

/** The value of an expression whose numbers are all whole. */
export function evaluate(expression: Expression): Fraction {
  if (typeof expression === "string") return [BigInt(expression), 1n];
  if ("negated" in expression) return operate("-", [0n, 1n], evaluate(expression.negated));
  return operate(expression.operator, evaluate(expression.left), evaluate(expression.right));
}

/** Reads numbers, brackets and the four operators; a bracket next to a number or a bracket multiplies. */
export function parseExpression(text: string): Expression | null {
  const tokens: readonly string[] = text.match(/\d+(?:\.\d+)?|\S/g) ?? [];
  if (tokens.length > MAX_TOKENS) return null;
  let at = 0;

  function factor(): Expression | null {
    const token = tokens[at++] ?? "";
    if (/^\d/.test(token)) return token;
    if (token === "-") {
      const negated = factor();
      return negated && { negated };
    }
    const inner = token === "(" ? sum() : null;
    return tokens[at++] === ")" ? inner : null;
  }

  function chain(operand: () => Expression | null, operators: readonly Operator[]): Expression | null {
    let left = operand();
    while (left !== null) {
      const written = operators.find((operator) => operator === tokens[at]);
      const adjacent = tokens[at] === "(" || (tokens[at - 1] === ")" && /^\d/.test(tokens[at] ?? ""));
      const operator = written ?? (adjacent && operators.includes("*") ? "*" : undefined);
      if (operator === undefined) break;
      if (written) at++;
      const right = operand();
      left = right && { operator, left, right };
    }
    return left;
  }

  const sum = (): Expression | null => chain(() => chain(factor, ["*", "/"]), ["+", "-"]);
  const expression = sum();
  return at === tokens.length ? expression : null;
}

/** The same text for expressions that differ only in spacing, spare brackets, or the order of terms and factors. */
export function canonical(expression: Expression): string {
  if (typeof expression === "string") return expression;
  const bracketed = (inner: Expression) => (typeof inner === "string" ? inner : `(${canonical(inner)})`);
  if ("negated" in expression) return `-${bracketed(expression.negated)}`;
  const additive = (one: Expression) => typeof one !== "string" && "operator" in one && "+-".includes(one.operator);
  const [join, inverse] = additive(expression) ? ["+", "-"] : ["*", "/"];
  const joined: string[] = [];
  const inverted: string[] = [];
  const gather = (part: Expression): void => {
    if (typeof part === "string" || "negated" in part || (part.operator !== join && part.operator !== inverse)) {
      joined.push(bracketed(part));
      return;
    }
    gather(part.left);
    if (part.operator === join) gather(part.right);
    else inverted.push(bracketed(part.right));
  };
  gather(expression);
  return [joined.sort().join(` ${join} `), ...inverted.sort()].join(` ${inverse} `);
}
