/** Who will read a conversation: the host that the user names, or that the model's name or the format's API implies. */
import type { ActiveHost, Template } from '../model/host.js';
import type { ApiName, HostName, TargetName } from '../model/target.js';
import { HOSTS, hostsOf } from './hosts.js';

/** What a model's name says of its host. There are few hints, and each is one object, so they can key a cache. */
export interface HostHint {
  host?: HostName;
  sure?: false;
  template?: Template;
}

const QWEN_3_5: Template = { systemFirst: true, needsUser: true, alternates: false };
const LENIENT: Template = { systemFirst: false, needsUser: false, alternates: false };
const ALTERNATING: Template = { systemFirst: true, alternates: true };

/**
 * The first pattern that matches a name in lower case wins. A router's prefix comes first. An open model is its maker's
 * for sure only under the name that the maker's own API gives it, since gateways smooth over much of what it refuses.
 */
const HINTS: readonly [pattern: RegExp, hint: HostHint][] = [
  [/^groq\//, { host: 'groq' }],
  [/^ollama(_chat)?\/|^[^:/]+:(\d[\d.x]*b|e\d+b|latest|cloud)\b/, { host: 'ollama' }],
  [/\bqwen-?(3[._][5-9]|[4-9](?![\d.]*b))/, { host: 'qwen', template: QWEN_3_5 }],
  [/\bgemma-?[23]n?\b|\bmi[sx]tral-(8x)?\d+b-instruct|\bllama-?2\b/, { host: 'self-hosted', template: ALTERNATING }],
  [/^(hosted_vllm|vllm|lm_studio)\/|\.gguf$/, { host: 'self-hosted' }],
  [/distill|\bgpt-oss/, {}],
  [/^(dashscope\/)?qw(en|q)[\w.]*-(max|plus|turbo|flash|coder-plus)\b/, { host: 'qwen', template: LENIENT }],
  [/\bqw(en|q)/, { host: 'qwen', sure: false, template: LENIENT }],
  [/^(moonshot\/)?(kimi-(?!.*instruct)|moonshot-v)/, { host: 'kimi' }],
  [/\bkimi\b/, { host: 'kimi', sure: false }],
  [/^(zai\/)?glm-[\d.]+v?(-(air|flash|turbo|plus)x?)?$/, { host: 'glm' }],
  [/\bglm\b/, { host: 'glm', sure: false }],
  [/^deepseek-(chat|reasoner|v\d+-(pro|flash))$/, { host: 'deepseek' }],
  [/\bdeepseek/, { host: 'deepseek', sure: false }],
  [/[sx]tral\b.*\binstruct\b/, { host: 'self-hosted' }],
  [/^(mistral\/)?(open-)?(mis|mix|minis|magis|codes|devs|pix|vox)tral-/, { host: 'mistral' }],
  [/\b(mis|mix|minis|magis|codes|devs|pix|vox)tral/, { host: 'mistral', sure: false }],
  [/\b(llama|gemma|minimax|mimo|nova|doubao|ernie|hunyuan)/, {}],
  [/\bgrok\b/, { host: 'xai' }],
  [/\b(claude|opus|sonnet|haiku|fable|mythos)\b/, { host: 'anthropic' }],
  [/\bgemini\b/, { host: 'gemini' }],
  [/\b(chat)?gpt-\d|\bo[134]\b|\bcodex\b|^computer-use/, { host: 'openai' }],
];
const UNKNOWN: HostHint = {};
/** Only the end of a long name, such as an ARN, names the model. */
const NAME_LENGTH = 200;

let last: [name: string, hint: HostHint] | undefined;

export function hostHintOf(model: string | undefined): HostHint | undefined {
  if (model === undefined) return undefined;
  if (last?.[0] !== model) {
    const name = model.slice(-NAME_LENGTH).toLowerCase();
    last = [model, HINTS.find(([pattern]) => pattern.test(name))?.[1] ?? UNKNOWN];
  }
  return last[1];
}

const MAKERS: Record<ApiName, HostName> = {
  chat: 'openai',
  responses: 'openai',
  anthropic: 'anthropic',
  gemini: 'gemini',
  bedrock: 'bedrock',
};

/** Returns the hosts whose limits apply to a format of this API. A target overrides the hint from the model's name. */
export function activeHostsOf(
  api: ApiName | undefined,
  target: TargetName | undefined,
  hint: HostHint | undefined,
): ActiveHost[] {
  const activate = (name: HostName, named: boolean, sure: boolean): ActiveHost => {
    const host = HOSTS[name];
    const served = host.apis.find((each) => each === api) ?? host.apis[0];
    const template = { ...host.template, ...hint?.template };
    return { ...host, ...host.byApi?.[served], template, name, api: served, named, sure };
  };
  const maker = api && MAKERS[api];
  // Nobody else serves Gemini's API or Bedrock's, whoever made the model.
  const implied = api === 'gemini' || api === 'bedrock' ? maker : hint?.host;
  let hosts: ActiveHost[];
  if (target) hosts = hostsOf(target).map((name) => activate(name, true, true));
  else if (implied) hosts = [activate(implied, false, implied === maker || hint?.sure !== false)];
  else if (!maker) hosts = [];
  else {
    // Many servers speak OpenAI's APIs, under any name. Behind Anthropic's, an unknown name is most often Claude's alias.
    const isMakers = hint === undefined ? api !== 'chat' : hint === UNKNOWN && api === 'anthropic';
    hosts = [activate(maker, false, isMakers)];
  }

  // Claude has the same limits in a cloud as at Anthropic.
  const isClaude = hint ? hint.host === 'anthropic' : api === 'anthropic';
  const [only, ...more] = hosts;
  if (!isClaude || more.length > 0 || (only?.name !== 'bedrock' && only?.name !== 'vertex')) return hosts;
  const anthropic = activate('anthropic', false, true);
  return only.name === 'bedrock'
    ? [only, anthropic]
    : [{ ...anthropic, name: only.name, api: only.api, named: only.named }, anthropic];
}
