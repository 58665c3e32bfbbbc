/**
 * Renders a chat template with the Jinja library, within a limit of work. Where the library prints a value otherwise
 * than Python does, Python's way is put in, since the count must be that of `apply_chat_template`.
 */
import { Environment, Interpreter, Template } from '@huggingface/jinja';
import { isFloatAt } from '../../json/floats.js';
import { isContainer, type JsonObject, setOwn } from '../../json/value.js';
import { ConvopackError } from '../../util/errors.js';

/** The template does not take this conversation. The message never quotes content. */
export class TemplateRefusal extends Error {}

/** The parts of the library's nodes and values that are read here. It exports no types for them. */
interface Node {
  type: string;
  value?: unknown;
  operand?: Node;
  filter?: Node;
  test?: Node;
  negate?: boolean;
  iterable?: Node;
  lhs?: Node;
  operator?: { value: string };
  left?: Node;
  right?: Node;
}
interface Value {
  type: string;
  value: unknown;
}
const Evaluator = Interpreter as unknown as new (
  environment: Environment,
) => { run(program: unknown): Value; evaluate(node: Node | undefined, environment: Environment): Value };

/** Python's sandbox has the same limit. */
const MAX_RANGE = 100_000;

const runaway = (): ConvopackError =>
  new ConvopackError(
    'the chat template runs away: it does far more work than the conversation can need. Check it, or name tokenizer.json alone',
  );

const isPythonSpace = (character = ''): boolean =>
  /\p{White_Space}/u.test(character) || (character >= '\x1c' && character <= '\x1f');

function strip(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && isPythonSpace(text[start])) start++;
  while (start < end && isPythonSpace(text[end - 1])) end--;
  return text.slice(start, end);
}

function quoted(text: string): string {
  const quote = text.includes("'") && !text.includes('"') ? '"' : "'";
  const body = text.replace(/[\\'\p{C}\p{Z}]/gu, (character) => {
    if (character === ' ' || (character === "'" && quote === '"')) return character;
    const short = { '\n': 'n', '\r': 'r', '\t': 't', '\\': '\\', "'": "'" }[character];
    const code = (character.codePointAt(0) as number).toString(16);
    const [letter, digits] = code.length <= 2 ? ['x', 2] : code.length <= 4 ? ['u', 4] : ['U', 8];
    return `\\${short ?? letter + code.padStart(digits, '0')}`;
  });
  return quote + body + quote;
}

/** Python's `repr`. */
function represent(given: Value): string {
  const { type, value } = given;
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'boolean') return value ? 'True' : 'False';
  if (Array.isArray(value)) return `[${value.map(represent).join(', ')}]`;
  if (value instanceof Map)
    return `{${[...value].map(([key, each]) => `${quoted(key)}: ${represent(each)}`).join(', ')}}`;
  return type === 'NullValue' ? 'None' : type === 'UndefinedValue' ? '' : String(given);
}

class BoundedInterpreter extends Evaluator {
  constructor(
    environment: Environment,
    private steps: number,
    private readonly maxLength: number,
  ) {
    super(environment);
  }

  override evaluate(node: Node | undefined, environment: Environment): Value {
    const result = this.asPython(node, environment);
    const { value } = result;
    // A list is charged by its length, because a loop over it may evaluate nothing.
    this.steps -= 1 + (Array.isArray(value) ? value.length : 0);
    if (typeof value === 'string') {
      if (value.length > this.maxLength) throw runaway();
      if (node?.type === 'CallExpression' || node?.type === 'FilterExpression') this.steps -= value.length >> 8;
    }
    if (this.steps < 0) throw runaway();
    return result;
  }

  private asPython(node: Node | undefined, environment: Environment): Value {
    if (node?.type === 'Evaluated') return node.value as Value;
    // In Python a dictionary is iterable, and so is what is undefined, which has no items.
    if (node?.type === 'Iterated') {
      const items = this.evaluate(node.operand, environment);
      return items.type === 'UndefinedValue' ? super.evaluate({ type: 'ArrayLiteral', value: [] }, environment) : items;
    }
    if (node?.type === 'TestExpression' && node.test?.value === 'iterable') {
      const isIterable = /^(Array|Tuple|String|Object|Undefined)Value$/.test(
        this.evaluate(node.operand, environment).type,
      );
      return super.evaluate({ type: 'Identifier', value: String(isIterable !== Boolean(node.negate)) }, environment);
    }
    const filter = node?.type === 'FilterExpression' ? node.filter?.value : undefined;
    if (filter === 'string' || filter === 'trim') {
      const operand = this.evaluate(node?.operand, environment);
      const text = typeof operand.value === 'string' ? operand.value : represent(operand);
      return super.evaluate({ type: 'StringLiteral', value: filter === 'trim' ? strip(text) : text }, environment);
    }
    if (node?.type !== 'BinaryExpression' || node.operator?.value !== '+') return super.evaluate(node, environment);
    const left = this.evaluate(node.left, environment);
    const right = this.evaluate(node.right, environment);
    if ((typeof left.value === 'string') !== (typeof right.value === 'string')) throw new TypeError();
    const evaluated = (value: Value): Node => ({ type: 'Evaluated', value });
    return super.evaluate({ ...node, left: evaluated(left), right: evaluated(right) }, environment);
  }
}

/** Puts each variable that the template prints through the filter `string`, and marks what its loops go through. */
function prepare(node: unknown): void {
  for (const [key, child] of isContainer(node) ? Object.entries(node) : []) {
    prepare(child);
    if (!Array.isArray(child) || !/^(body|alternate|defaultBlock)$/.test(key)) continue;
    child.forEach((operand: Node, index) => {
      if (/^(Identifier|MemberExpression|Ternary)$/.test(operand.type))
        child[index] = { type: 'FilterExpression', operand, filter: { type: 'Identifier', value: 'string' } };
    });
  }
  const loop = node as Node | undefined;
  if (loop?.type !== 'For') return;
  if (loop.iterable?.type === 'SelectExpression') loop.iterable.lhs = { type: 'Iterated', operand: loop.iterable.lhs };
  else loop.iterable = { type: 'Iterated', operand: loop.iterable };
}

/** How Python prints a number, if JavaScript would print it otherwise. */
function pythonNumber(value: number | bigint, isFloat: boolean): string | undefined {
  if (typeof value === 'bigint' || !Number.isFinite(value)) return String(value);
  const size = Math.abs(value);
  if (size !== 0 && (size < 1e-4 || (isFloat && size >= 1e16)))
    return value.toExponential().replace(/([+-])(\d)$/, '$10$2');
  return isFloat && Number.isInteger(value) ? `${Object.is(value, -0) ? '-0' : value}.0` : undefined;
}

const STAND_IN = /7\.(\d{9})7e-300/g;

/** A copy of a template's variables, in which a stand-in takes the place of each number that would print wrongly. */
class Variables {
  /** How many values and characters there are. */
  size = 0;
  length = 0;
  private readonly numbers: string[] = [];

  copy(value: unknown, isFloat = false): unknown {
    this.size++;
    if (typeof value === 'string') this.length += value.length;
    if (typeof value === 'number' || typeof value === 'bigint') {
      const printed = pythonNumber(value, isFloat);
      return printed ? Number(`7.${String(this.numbers.push(printed) - 1).padStart(9, '0')}7e-300`) : value;
    }
    if (!isContainer(value)) return value;
    const copy = (Array.isArray(value) ? [] : {}) as JsonObject;
    for (const [key, child] of Object.entries(value)) {
      if (child !== undefined) setOwn(copy, key, this.copy(child, typeof child === 'number' && isFloatAt(value, key)));
    }
    return copy;
  }

  restore(text: string): string {
    return this.numbers.length === 0
      ? text
      : text.replace(STAND_IN, (all, index) => this.numbers[Number(index)] ?? all);
  }
}

function range(...bounds: number[]): number[] {
  const [start = 0, stop = 0, step = 1] = bounds.length === 1 ? [0, ...bounds] : bounds;
  const length = Math.max(0, Math.ceil((stop - start) / step));
  if (!(length <= MAX_RANGE)) throw runaway();
  return Array.from({ length }, (_, index) => start + index * step);
}

const strftimeNow = (format: string): string => new Template('{{ strftime_now(format) }}').render({ format });

const GLOBALS = {
  true: true,
  false: false,
  none: null,
  True: true,
  False: false,
  None: null,
  range,
  strftime_now: strftimeNow,
};

export type Render = (variables: JsonObject & { messages: readonly unknown[] }) => string;

export function compileTemplate(source: string): Render {
  const { parsed } = new Template(source);
  prepare(parsed);
  function raise(reason: unknown): never {
    // A reason that the template has put together may hold content.
    const isOwn = typeof reason === 'string' && source.includes(reason);
    throw new TemplateRefusal(isOwn ? `it says "${reason}"` : 'it raises an exception');
  }

  return (given) => {
    const variables = new Variables();
    const copied = variables.copy(given) as JsonObject;
    const environment = new Environment();
    // Some templates look through all the messages for each message.
    const steps = 1e6 + 1000 * variables.size + 100 * given.messages.length ** 2 + variables.length;
    const maxLength = 1e6 + 20 * variables.length + 200 * variables.size;
    try {
      for (const [name, value] of Object.entries({ ...copied, ...GLOBALS, raise_exception: raise }))
        environment.set(name, value);
      const text = String(new BoundedInterpreter(environment, steps, maxLength).run(parsed).value);
      return variables.restore(text);
    } catch (error) {
      if (error instanceof TemplateRefusal || error instanceof ConvopackError) throw error;
      if (error instanceof RangeError) throw runaway();
      throw new TemplateRefusal('it fails on a value that is missing, or is of another type than it expects');
    }
  };
}
