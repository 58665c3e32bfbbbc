import { asArray, asObject, isPresent } from '../../../json/value.js';
import { deleteField } from '../../../model/edits.js';
import type { Fault, RuleContext } from '../../../model/rule.js';
import { reportAbsentChoice } from '../../kit/rules/invalid-tool-choice.js';

/** Gemini takes a `functionCallingConfig` beside its own tools alone, but not beside none. */
export function checkToolChoice({ transcript, hosts }: RuleContext, report: (fault: Fault) => void): void {
  const { functionCallingConfig, includeServerSideToolInvocations } = asObject(asObject(transcript.root).toolConfig);
  if (isPresent(functionCallingConfig) && transcript.tools.length === 0) {
    const field = ['toolConfig', 'functionCallingConfig'];
    const isVertex = hosts.length > 0 && hosts.every(({ name }) => name === 'vertex');
    report({
      field,
      message: 'functionCallingConfig is set, and no tools are defined',
      // Vertex takes it, and so does a request that asks to see the server's own calls.
      warnOnly: isVertex || includeServerSideToolInvocations === true,
      fix: () => [deleteField(undefined, field)],
    });
  }
  reportAbsentChoice(transcript, ['toolConfig'], asArray(asObject(functionCallingConfig).allowedFunctionNames), report);
}
