/**
 * The judge's own reading of each format, which shares nothing with the product's: a history becomes messages of
 * `{role, items}`. A shape that the format does not have is an item of the kind `alien`.
 */
const json = (value) => (typeof value === 'string' ? value : JSON.stringify(value ?? ''));
const text = (words) => ({ kind: 'text', text: words });
const other = (kind, raw) => ({ kind, text: json(raw), raw });
const call = (id, name, input, more) => ({ kind: 'call', id, name, input, text: json(input), ...more });
const result = (id, output, more) => ({ kind: 'result', id, output, text: json(output), ...more });
const thinking = (words, seal) => ({ kind: 'thinking', text: words, seal });

/** `readers` has a function for each type of block that the format knows. */
function blocksOf(content, readers) {
  if (typeof content === 'string') return content ? [text(content)] : [];
  return (content ?? []).flatMap((block) => readers[block.type]?.(block) ?? other('alien', block));
}

/** A cache mark is no part of what a block says, so adding one leaves later thinking valid. */
const media = (block) => ({ ...other('media', block), text: json(block).replace(/,"cache_control":\{[^}]*\}/, '') });
const CHAT = { text: (block) => text(block.text), image_url: media };

function chat(message) {
  const { role, content, tool_calls: calls, function_call: legacy } = message;
  if (role === 'tool') return { role, items: [result(message.tool_call_id ?? '', content)] };
  if (role === 'function') return { role: 'tool', items: [result(undefined, content, { name: message.name })] };
  const items = [
    ...(message.reasoning_content ? [thinking(message.reasoning_content)] : []),
    ...blocksOf(content, CHAT),
    ...(calls ?? []).map(({ id, function: { name, arguments: input } }) => call(id, name, input)),
    ...(legacy ? [call(undefined, legacy.name, legacy.arguments)] : []),
  ];
  return { role: role === 'developer' ? 'system' : role, items };
}

const ANTHROPIC = {
  text: CHAT.text,
  image: media,
  thinking: (block) => thinking(block.thinking, block.signature),
  tool_use: ({ id, name, input }) => call(id, name, input),
  server_tool_use: ({ id, name, input }) => call(id, name, input, { server: true }),
  tool_result: (block) => result(block.tool_use_id, block.content, { failed: block.is_error }),
  web_search_tool_result: (block) => result(block.tool_use_id, block.content, { server: true }),
};
const anthropic = ({ role, content }) => ({ role, items: blocksOf(content, ANTHROPIC) });

function responses(item) {
  const { type = 'message', role, call_id: id } = item;
  if (type === 'message') {
    const readers = role === 'assistant' ? { output_text: CHAT.text } : { input_text: CHAT.text, input_image: media };
    return { role: role === 'developer' ? 'system' : role, items: blocksOf(item.content, readers) };
  }
  if (type.endsWith('_output')) return { role: 'tool', items: [result(id, item.output, { type: type.slice(0, -7) })] };
  if (type === 'reasoning') return { role: 'assistant', items: [thinking('', item.encrypted_content)] };
  if (type === 'web_search_call') return { role: 'assistant', items: [other('hosted', item.action)] };
  return { role: 'assistant', items: [call(id, item.name, item.arguments ?? item.input, { type })] };
}

function geminiPart(part) {
  const called = part.functionCall ?? part.function_call;
  const answer = part.functionResponse ?? part.function_response;
  const seal = part.thoughtSignature ?? part.thought_signature;
  if (called) return call(called.id || undefined, called.name, called.args, { seal });
  if (answer) {
    const { id, name, response, parts = [] } = answer;
    return result(id || undefined, response, { name, text: json([response, ...parts]) });
  }
  if (typeof part.text === 'string' && !part.type) return part.thought ? thinking(part.text) : text(part.text);
  return other(part.fileData || part.inlineData ? 'media' : 'alien', part);
}

function bedrockBlock(block) {
  const { toolUse, toolResult, reasoningContent } = block;
  if (Object.keys(block).length !== 1) return other('alien', block);
  if (toolUse) return call(toolUse.toolUseId, toolUse.name, toolUse.input);
  if (toolResult) return result(toolResult.toolUseId, toolResult.content, { failed: toolResult.status === 'error' });
  if (reasoningContent) return thinking(reasoningContent.reasoningText.text, reasoningContent.reasoningText.signature);
  if (block.cachePoint) return [];
  return 'text' in block ? text(block.text) : other(block.image ? 'media' : 'alien', block);
}

const AI_SDK = {
  text: CHAT.text,
  image: media,
  file: media,
  reasoning: (part) => thinking(part.text, (part.providerOptions ?? part.providerMetadata)?.anthropic?.signature),
  'tool-call': (part) => call(part.toolCallId, part.toolName, part.input, { server: part.providerExecuted }),
  'tool-result': (part) => result(part.toolCallId, part.output.value, { server: part.providerExecuted }),
};

/** As the SDK does before it sends them: each step becomes an assistant message and a tool message. */
function aiSdkUi({ role, parts }) {
  if (role === 'user' && parts.length === 0) return [{ role, items: [] }];
  const steps = [[]];
  for (const part of parts) {
    if (part.type === 'step-start') steps.push([]);
    else steps.at(-1).push(part);
  }
  const isTool = ({ type }) => type.startsWith('tool-');
  return steps.flatMap((step) => {
    const items = step.flatMap((part) =>
      isTool(part) ? call(part.toolCallId, part.type.slice(5), part.input) : blocksOf([part], AI_SDK),
    );
    const results = step
      .filter((part) => isTool(part) && part.state.startsWith('output'))
      .map((part) => result(part.toolCallId, part.output ?? part.errorText));
    return [
      { role, items },
      { role: 'tool', items: results },
    ].filter(({ items }) => items.length > 0);
  });
}

const LANGCHAIN_ROLES = { human: 'user', ai: 'assistant', system: 'system', tool: 'tool' };

function langchain(message) {
  const fields = message.kwargs ?? message.data ?? message;
  const role = LANGCHAIN_ROLES[message.lc ? message.id.at(-1).replace('Message', '').toLowerCase() : message.type];
  if (role === 'tool') return { role, items: [result(fields.tool_call_id, fields.content)] };
  const blocks = blocksOf(fields.content, { ...ANTHROPIC, ...CHAT });
  const calls = [...(fields.tool_calls ?? []), ...(fields.invalid_tool_calls ?? [])].map(({ id, name, args }) =>
    call(id, name, args),
  );
  // Every other spelling of the calls is sent by some provider package, so it must agree with the first.
  const copies = [blocks.filter(({ kind }) => kind === 'call'), fields.additional_kwargs?.tool_calls ?? []];
  const ids = (list) => json(list.map(({ id }) => id));
  const strays = copies.filter((list) => list.length > 0 && ids(list) !== ids(calls));
  const items = [...blocks.filter(({ kind }) => kind !== 'call'), ...calls];
  return { role, items: [...items, ...strays.map((list) => other('alien', list))] };
}

const SHAREGPT_ROLES = { human: 'user', gpt: 'assistant', function_call: 'assistant', observation: 'tool' };

function sharegpt({ from, value }, previous) {
  const role = SHAREGPT_ROLES[from] ?? from;
  const callIn = ({ name, arguments: input }) => call(undefined, name, input);
  if (from === 'function_call') return { role, items: [JSON.parse(value)].flat().map(callIn) };
  if (from === 'observation') {
    const answersList = previous?.from === 'function_call' && previous.value.startsWith('[');
    return { role, items: (answersList ? JSON.parse(value) : [value]).map((output) => result(undefined, output)) };
  }
  const pieces = from === 'gpt' || from === 'tool' ? value.split(/(<tool_\w+>.*?<\/tool_\w+>)/s) : [value];
  const items = pieces.flatMap((piece) => {
    const [, tag, body] = (role !== 'user' && /^<tool_(\w+)>(.*)<\/tool_\w+>$/s.exec(piece)) || [];
    if (!tag) return piece.trim() ? text(piece) : [];
    const held = JSON.parse(body);
    return tag === 'call' ? callIn(held) : result(undefined, held.content, { name: held.name });
  });
  return { role, items };
}

const OTEL = {
  text: ({ content }) => text(content),
  reasoning: ({ content }) => thinking(content),
  uri: media,
  tool_call: (part) => call(part.id || undefined, part.name, part.arguments),
  tool_call_response: (part) => result(part.id || undefined, part.response),
};

/** Ollama and chat templates: ids are optional, and calls may be JSON text, or messages of their own. */
function template({ role, content, thinking: thought, images = [], tool_calls: calls, ...answer }) {
  const callIn = ({ id, ...rest }) => call(id, (rest.function ?? rest).name, (rest.function ?? rest).arguments);
  if (role === 'tool_call') return { role: 'assistant', items: [callIn(JSON.parse(content))], continues: true };
  if (role === 'tool' || role === 'tool_response') {
    return { role: 'tool', items: [result(answer.tool_call_id, content, { name: answer.tool_name ?? answer.name })] };
  }
  const items = [
    ...(thought ? [thinking(thought)] : []),
    ...blocksOf(content, { text: CHAT.text, image: media }),
    ...images.map(media),
    ...(typeof calls === 'string' ? JSON.parse(calls) : (calls ?? [])).map(callIn),
  ];
  return { role, items };
}

function tagged({ role, content }) {
  if (role === 'user' && content.startsWith('OBSERVATION:\n'))
    return { role, items: [result(undefined, content.slice(13))] };
  const isCut = role === 'assistant' || content.startsWith('<tool_response>');
  const pieces = isCut ? content.split(/(<tool_\w+>.*?<\/tool_\w+>|<function=.*?<\/function>)/s) : [content];
  const items = pieces.flatMap((piece) => {
    const [, tag, name, body] = (isCut && /^<(tool_\w+|function=(\w+))>\n(.*)\n<\/\w+>$/s.exec(piece)) || [];
    if (!tag) return piece.trim() ? text(piece) : [];
    if (tag === 'tool_response') return result(undefined, body);
    return name ? call(undefined, name, body) : call(undefined, JSON.parse(body).name, JSON.parse(body).arguments);
  });
  return { role, items };
}

function openaiAgents(item) {
  const { type = 'message', role, callId, name, output, status } = item;
  if (type === 'function_call') return { role: 'assistant', items: [call(callId, name, item.arguments)] };
  if (type === 'hosted_tool_call') return { role: 'assistant', items: [other('hosted', item.providerData)] };
  if (type === 'reasoning') return { role: 'assistant', items: [thinking('', item.providerData.encrypted_content)] };
  if (type === 'function_call_result' && name && status) return { role: 'tool', items: [result(callId, output)] };
  const isValid = type === 'message' && (role !== 'assistant' || (status && Array.isArray(item.content)));
  return isValid ? responses(item) : { role, items: [other('alien', item)] };
}

const userContent = (item) =>
  typeof item === 'string' ? text(item) : other(item.kind === 'image-url' ? 'media' : 'alien', item);
const pydanticCall = (part, more) => call(part.tool_call_id, part.tool_name, part.args, more);
const pydanticResult = (part, more) => result(part.tool_call_id, part.content, more);
const PYDANTIC = {
  request: {
    'system-prompt': ({ content }) => text(content),
    'user-prompt': ({ content }) =>
      content.length === 0 && content !== ''
        ? other('alien', content)
        : [content].flat().filter(Boolean).map(userContent),
    'tool-return': pydanticResult,
    'retry-prompt': pydanticResult,
  },
  response: {
    text: ({ content }) => text(content),
    thinking: ({ content, signature }) => thinking(content, signature),
    'tool-call': pydanticCall,
    'builtin-tool-call': (part) => pydanticCall(part, { server: true }),
    'builtin-tool-return': (part) => pydanticResult(part, { server: true }),
  },
};

/** A system prompt is sent as a message of its own. */
function pydanticAi({ kind, parts }) {
  const itemsOf = (list) => list.flatMap((part) => PYDANTIC[kind][part.part_kind]?.(part) ?? other('alien', part));
  const prompts = parts.filter((part) => part.part_kind === 'system-prompt');
  const rest = { role: kind === 'request' ? 'user' : 'assistant', items: itemsOf(parts.slice(prompts.length)) };
  if (prompts.length === 0) return rest;
  return [{ role: 'system', items: itemsOf(prompts) }, ...(parts.length > prompts.length ? [rest] : [])];
}

/** As Mastra does: the parts become those of a `UIMessage`, and a copy is sent where no part of its kind is left. */
function mastra({ role, id, createdAt, content: { parts, content, toolInvocations } }) {
  const invocations = parts.flatMap((part) => part.toolInvocation ?? []);
  const isStale =
    (content && !parts.some((part) => part.text === content)) ||
    (toolInvocations && json(toolInvocations) !== json(invocations));
  if (isStale || !id || !createdAt) return { role, items: [other('alien', parts)] };
  const current = parts.map((part) => {
    if (part.type === 'reasoning') return { ...part, text: part.reasoning };
    if (part.type !== 'tool-invocation') return part;
    const { state, toolName, args: input, result: output, ...rest } = part.toolInvocation;
    return { ...rest, type: `tool-${toolName}`, state: state.replace('result', 'output-available'), input, output };
  });
  return aiSdkUi({ role, parts: current });
}

const READERS = {
  tagged,
  'openai-agents': openaiAgents,
  'pydantic-ai': pydanticAi,
  mastra,
  ollama: template,
  'hf-chat': template,
  'openai-chat': chat,
  anthropic,
  blocks: anthropic,
  'openai-responses': responses,
  gemini: ({ role, parts }) => ({ role: role === 'model' ? 'assistant' : role, items: parts.map(geminiPart) }),
  bedrock: ({ role, content }) => ({ role, items: content.flatMap(bedrockBlock) }),
  'ai-sdk': ({ role, content }) => ({ role, items: blocksOf(content, AI_SDK) }),
  'ai-sdk-ui': aiSdkUi,
  langchain,
  sharegpt,
  otel: ({ role, parts }) => ({ role, items: blocksOf(parts, OTEL) }),
};

export const read = (format, list) =>
  list.flatMap((raw, index) => [READERS[format](raw, list[index - 1])].flat().map((message) => ({ ...message, raw })));
