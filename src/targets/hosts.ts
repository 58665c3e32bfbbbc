/** The hosts that `--target` names, and the limits that each is known to enforce. The rules cite the evidence. */

import type { Host, HostLimits, NameLimit } from '../model/host.js';
import type { HostName, TargetName } from '../model/target.js';
import { ID_OF_64 } from './apis.js';

const plainName = (length: number): NameLimit => ({
  pattern: new RegExp(`^[\\w-]{1,${length}}$`),
  demand: `1 to ${length} letters, digits, _ and -`,
});

/** Every host takes such a name. */
export const USUAL_NAME = plainName(64);

const RARE_IMAGES = /^(?!image\/(png|jpeg|gif|webp)$)/;
const REASONING_FIELDS = ['reasoning_content', 'reasoning_details', 'thinking_blocks'];
const GATEWAY_FIELDS = ['provider_specific_fields', 'extra_content'];

const GOOGLE: Host = {
  apis: ['gemini'],
  // Gateways carry Gemini's thought signature in the call's id.
  ownIds: /__thought__/,
  toolNames: {
    pattern: /^[A-Za-z_][\w.:-]{0,127}$/,
    demand: 'a letter or _, and then at most 127 letters, digits, _ . : and -',
  },
  callNames: { pattern: /./s, demand: 'given' },
  maxTools: 512,
  schemas: 'gemini',
  refusedImages: /^image\/(gif|svg)/,
};

export const HOSTS: Readonly<Record<HostName, Host>> = {
  openai: {
    address: /^(\w+\.)?api\.openai\.com$|\.openai\.azure\.com$/,
    apis: ['chat', 'responses'],
    ids: [ID_OF_64],
    toolNames: USUAL_NAME,
    callNames: plainName(128),
    schemas: 'openai',
    refusedImages: RARE_IMAGES,
    maxImages: 1500,
    byApi: {
      chat: {
        ids: [ID_OF_64, { pattern: /^.{0,40}$/s, demand: 'at most 40 characters', warnOnly: true }],
        maxTools: 128,
        maxCalls: 128,
      },
    },
  },
  anthropic: {
    address: /^api\.anthropic\.com$/,
    apis: ['anthropic'],
    toolNames: plainName(128),
    callNames: { pattern: /^.{1,200}$/s, demand: '1 to 200 characters' },
    schemas: 'anthropic',
    refusedImages: RARE_IMAGES,
    checksImageType: true,
    maxImages: 600,
    maxImagesInShortWindow: 100,
    manyImages: { count: 20, side: 2000 },
    maxBytes: 32 * 1024 * 1024,
  },
  gemini: { ...GOOGLE, address: /^generativelanguage\.googleapis\.com$/ },
  vertex: { ...GOOGLE, address: /^([\w-]+-)?aiplatform\.googleapis\.com$/ },
  bedrock: {
    apis: ['bedrock'],
    toolNames: USUAL_NAME,
    callNames: USUAL_NAME,
    schemas: 'bedrock',
    refusedImages: RARE_IMAGES,
    checksImageType: true,
    maxDocuments: 5,
  },
  mistral: {
    address: /^(api|codestral)\.mistral\.ai$/,
    apis: ['chat'],
    ids: [
      {
        pattern: /^[A-Za-z0-9]{9}$/,
        demand: 'exactly 9 letters or digits',
        refusal: 'Tool call id was … but must be a-z, A-Z, 0-9, with a length of 9.',
        warnOnly: true,
      },
    ],
    toolNames: plainName(256),
    callNames: plainName(256),
    maxImages: 8,
    refusedFields: [...REASONING_FIELDS, 'reasoning', ...GATEWAY_FIELDS],
  },
  deepseek: {
    address: /^api\.deepseek\.com$/,
    apis: ['chat', 'responses'],
  },
  kimi: {
    address: /^api\.(moonshot\.(ai|cn)|kimi\.com)$/,
    apis: ['chat', 'anthropic'],
    portable: false,
    ownIds: /^[\w.-]+:\d+$/,
    toolNames: { pattern: /^[A-Za-z_][\w-]*$/, demand: 'a letter, and then letters, digits, _ and -' },
    schemas: 'kimi',
    refusedImages: RARE_IMAGES,
  },
  qwen: {
    address: /^dashscope(-\w+)?\.aliyuncs\.com$/,
    apis: ['chat', 'responses', 'anthropic'],
    portable: false,
    template: { systemFirst: true, needsUser: true, alternates: false },
  },
  glm: {
    address: /^(api\.z\.ai|open\.bigmodel\.cn)$/,
    apis: ['chat', 'anthropic'],
    portable: false,
    template: { needsUser: true },
  },
  xai: {
    address: /^api\.x\.ai$/,
    apis: ['chat', 'responses'],
    portable: false,
    maxTools: 200,
    refusedImages: RARE_IMAGES,
  },
  groq: {
    address: /^api\.groq\.com$/,
    apis: ['chat', 'responses'],
    portable: false,
    maxTools: 128,
    maxImages: 5,
    refusedFields: [...REASONING_FIELDS, ...GATEWAY_FIELDS],
  },
  ollama: {
    address: /:11434$|^ollama\.com$/,
    apis: ['chat', 'responses', 'anthropic'],
    portable: false,
    parsesArguments: true,
  },
  // vLLM, SGLang, llama.cpp and the like, which render the model's own chat template.
  'self-hosted': { apis: ['chat', 'responses', 'anthropic'], portable: false, parsesArguments: true },
};

const HOST_NAMES = Object.keys(HOSTS) as HostName[];

export const TARGET_NAMES: readonly TargetName[] = [...HOST_NAMES, 'portable'];

/** `portable` asks for what all the large providers accept. */
export function hostsOf(target: TargetName): HostName[] {
  return target === 'portable' ? HOST_NAMES.filter((name) => HOSTS[name].portable !== false) : [target];
}

/** The severities of a rule that is an error for every host that has this limit. */
export function hostsWith(limit: keyof HostLimits): Partial<Record<HostName, 'error'>> {
  const has = ({ byApi = {}, ...own }: Host): boolean =>
    [own, ...Object.values(byApi)].some((each) => each && limit in each);
  return Object.fromEntries(HOST_NAMES.filter((name) => has(HOSTS[name])).map((name) => [name, 'error']));
}
