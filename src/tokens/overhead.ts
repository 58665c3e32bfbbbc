import type { TokenCounter } from '../model/counter.js';
import type { Transcript } from '../model/transcript.js';

/**
 * The tokens that a client sends and its log does not show, such as its system prompt and tools. It is the size that
 * the log records for the newest request, less our count of the messages in that request, or 0 if the log records none.
 */
export function overheadOf(transcript: Transcript, counter: TokenCounter): number {
  const logged = transcript.loggedContext?.();
  if (!logged || logged.overhead !== undefined) return logged?.overhead ?? 0;
  const { messages } = transcript;
  let end = logged.reply?.index ?? messages.length;
  // A reply may be logged as several messages, none of which was in its own request.
  while (logged.reply && messages[end - 1]?.role === 'assistant' && !messages[end]?.opensTurn) end--;
  return Math.max(0, logged.tokens - counter.total({ ...transcript, messages: messages.slice(0, end) }));
}
