/** What is known of a host. The facts about each are in targets/. */
import type { ApiName, HostName, IdLimit } from './target.js';

export interface NameLimit {
  pattern: RegExp;
  /** Completes "the name must be …". */
  demand: string;
}

/** What a chat template refuses. `false` means that it is known to take it, and absent that nothing is known. */
export interface Template {
  /** It refuses a system message that is not the first message. */
  systemFirst?: boolean;
  /** It refuses a history that has no user message. */
  needsUser?: boolean;
  /** It refuses two messages of one role in a row. */
  alternates?: boolean;
}

export interface HostLimits {
  ids?: readonly IdLimit[];
  /** The ids that its own models write. It needs them back unchanged, whatever its API's maker would say of them. */
  ownIds?: RegExp;
  /** The names of tools in definitions, and in the calls of the history. */
  toolNames?: NameLimit;
  callNames?: NameLimit;
  maxTools?: number;
  /** In one assistant message. */
  maxCalls?: number;
  /** The subset of JSON Schema that it takes for a tool's arguments. */
  schemas?: 'openai' | 'anthropic' | 'gemini' | 'bedrock' | 'kimi';
  /** The types of image that it refuses. */
  refusedImages?: RegExp;
  /** It compares an image's stated type with its bytes. Other hosts only want the type to be an image's. */
  checksImageType?: boolean;
  maxImages?: number;
  /** The limit on images for models whose window is at most 200,000 tokens. Longer ones have been seen to share it. */
  maxImagesInShortWindow?: number;
  /** With more than `count` images in a request, none may be more than `side` pixels a side. */
  manyImages?: { count: number; side: number };
  /** In one message. */
  maxDocuments?: number;
  /** The size of a request's body. */
  maxBytes?: number;
  /** It parses the arguments of the calls in the history. */
  parsesArguments?: boolean;
  /** The fields that other hosts add to a Chat message, and that it refuses. */
  refusedFields?: readonly string[];
  template?: Template;
}

export interface Host extends HostLimits {
  /** Matches the host and port of its URL, by which the gateway knows it. */
  address?: RegExp;
  /** The APIs it serves. A log in none of their formats is judged by the first. */
  apis: readonly [ApiName, ...ApiName[]];
  /** The limits that differ through one of its APIs. */
  byApi?: Partial<Record<ApiName, HostLimits>>;
  /** False if the target `portable` leaves it out, because meeting its demands would cost every other host something. */
  portable?: false;
}

/** A host, with the limits of the API through which it gets the conversation. */
export interface ActiveHost extends Host {
  name: HostName;
  api: ApiName;
  /** Set if the user named this host. Then its API's rules are added to the format's, and its warnings are repaired. */
  named: boolean;
  /** False if another host may well serve the same model, so that its errors are only warnings. */
  sure: boolean;
}
