import fc from 'fast-check';
import { expect, test } from 'vitest';
import { convert, validate } from '../../../src/api/index.js';
import { historyIn } from '../../rules/outline.js';
import { DIALECTS, samples } from '../generate/samples.js';
import { faultsOf } from '../judge/faults.js';
import { lost, newlyMisattributed, unfenced } from '../judge/promises.js';
import { deepFreeze, errorsOf, forAll, sometimes, UNFIXABLE } from '../support.js';
import { failing, MODELS, optionsFor, repairChoices, waives } from './choices.js';

const formats = fc.constantFrom(
  ...'openai-chat openai-responses anthropic gemini bedrock ai-sdk langchain sharegpt blocks ollama hf-chat'.split(' '),
);

const choices = fc.record({ ...repairChoices, to: formats, toModel: sometimes(...MODELS) });

/** A training row keeps its ending, so one that ends on its call, once late results are in their places, gets no stub. */
const isRowThatEndsOnCall = ({ format, input }, converted) =>
  ['sharegpt', 'hf-chat', 'tagged'].includes(format) &&
  /SECRETC(?!.*SECRET[^R])/.test(JSON.stringify(input)) &&
  /SECRETC(?!.*SECRET)/.test(JSON.stringify(converted));

test.each(DIALECTS)('%s: convert carries every text, call and result into a valid request', (_, dialect) => {
  forAll(30, samples(dialect), choices, (sample, chosen) => {
    const { input, showsOwners } = sample;
    const options = optionsFor(sample, chosen);
    const { to, toModel, dangling, orphans, rules = {} } = options;
    let converted: ReturnType<typeof convert>;
    try {
      converted = convert(deepFreeze(input), options);
    } catch (error) {
      // A training row is refused rather than given a stub or a filler, and is converted when it is to be a request.
      expect(error.message).toContain('training row');
      options.as = 'request';
      converted = convert(input, options);
    }
    const { output, edits, findings } = converted;
    const list = historyIn(output);
    // These two are taken for a broken Chat request where the model or the target is a provider's.
    const isUnclear = (to === 'ollama' || to === 'hf-chat') && (toModel || options.target);
    const reading = { ...options, from: isUnclear ? to : undefined, model: toModel ?? options.model };
    if (converted.warnings.some((warning) => warning.includes('training row'))) reading.as = 'training';
    if (failing(findings, options).length === 0)
      expect(failing(validate(output, reading).findings, options)).toEqual([]);
    if (!waives(options)) {
      const allowed =
        options.as !== 'request' && isRowThatEndsOnCall(sample, list) ? ['a call without its result'] : [];
      expect(
        faultsOf(to, list, { target: options.target, model: reading.model }).filter(
          (fault) => !allowed.includes(fault),
        ),
      ).toEqual([]);
      // A format that the target or the model does not speak, such as Ollama's for GPT, is read as its host would.
      const unfixable = (options.target ?? reading.model) ? [...UNFIXABLE, 'unclear-format'] : UNFIXABLE;
      expect(errorsOf(findings).filter((rule) => !unfixable.includes(rule) && !rules[rule])).toEqual([]);
      if (showsOwners) expect(newlyMisattributed(sample, to, list)).toEqual([]);
    }
    expect(lost(input, output, `YQA${dangling === 'drop' ? '' : 'C'}${orphans === 'drop' ? '' : 'R'}`)).toEqual([]);
    expect(unfenced(to, list)).toEqual([]);
    expect(JSON.stringify([edits, findings])).not.toContain('SECRET');
    expect(JSON.stringify(convert(input, options))).toBe(JSON.stringify(converted));
  });
});
