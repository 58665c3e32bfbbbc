import fc from 'fast-check';
import { expect, test } from 'vitest';
import { convert, validate } from '../../../src/index.js';
import { historyIn } from '../../rules/outline.js';
import { DIALECTS, samples } from '../generate/samples.js';
import { faultsOf } from '../judge/faults.js';
import { lost, misattributed, unfenced } from '../judge/promises.js';
import { deepFreeze, errorsOf, forAll, UNFIXABLE } from '../support.js';

const formats = fc.constantFrom(
  ...'openai-chat openai-responses anthropic gemini bedrock ai-sdk langchain sharegpt blocks'.split(' '),
);

test.each(DIALECTS)('%s: convert carries every text, call and result into a valid request', (_, dialect) => {
  forAll(20, samples(dialect), formats, ({ input, showsOwners }, to) => {
    const converted = convert(deepFreeze(input), { to });
    const { output, edits, findings } = converted;
    const list = historyIn(output);
    expect(faultsOf(to, list)).toEqual([]);
    const errors = errorsOf([...findings, ...validate(output).findings]);
    expect(errors.filter((rule) => !UNFIXABLE.includes(rule))).toEqual([]);
    expect(lost(input, output, 'YQACR')).toEqual([]);
    if (showsOwners) expect(misattributed(to, list)).toEqual([]);
    expect(unfenced(to, list)).toEqual([]);
    expect(JSON.stringify([edits, findings])).not.toContain('SECRET');
    expect(JSON.stringify(convert(input, { to }))).toBe(JSON.stringify(converted));
  });
});
