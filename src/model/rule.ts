import type { Path } from '../json/value.js';
import { groupBy } from '../util/collections.js';
import type { Checked, Context, RepairOptions } from './context.js';
import type { Edit } from './edits.js';
import type { Format } from './format.js';
import type { ActiveHost } from './host.js';
import type { HeldMedia } from './media.js';
import type { Pairing } from './pairing.js';
import type { Position, Revision } from './revision.js';
import type { ApiName, HostName, IdLimit, Model } from './target.js';
import type { Message, Part, ToolDefinition, Transcript } from './transcript.js';

export type Level = Severity | 'off';

/** Where a rule applies, and how severely. Each field overrides those above it. */
export interface RuleSeverity {
  /** In every format; for a format's own rule, in the formats that list it. */
  default?: Level;
  /** In the formats of these APIs, and in any format that is sent to a host that serves one. */
  apis?: Partial<Record<ApiName, Level>>;
  /** In the session files of agent clients. */
  sessions?: Level;
  /** In whatever is sent to these hosts, named or implied by the model. A host can raise a severity or turn the rule off, but not lower an error. */
  hosts?: Partial<Record<HostName, Level>>;
  /** False if the fix for those hosts would upset others, so that the target `portable` leaves the rule out. */
  portable?: false;
}

export interface Rule<Name extends string = string> {
  name: Name;
  /** Absent if the rule applies only where a format's `severities` say so. */
  severity?: RuleSeverity;
  /** No provider enforces it, so it applies only under `lint`, or where the user gives it a severity. */
  lint?: boolean;
  /** For a format's own rule, the shared rule after which `repair` takes it. Without this, it comes last. */
  after?: Rule;
  /** What is wrong, and why it matters. Only the CLI has this and the other fields that `explain` alone reads: the library's build drops them. */
  summary: string;
  /** What `repair` does about it. Absent where it cannot know the right fix. */
  remedy?: string;
  /** What each API answers, with `…` for what varies. `explain` finds a rule from these. */
  refusals?: Partial<Record<ApiName, string>>;
  /** Other wordings, from other hosts or earlier years. */
  alsoKnownAs?: string[];
  /** What is stable in the wordings, for text in lower case with no quotation marks. A match outranks a likeness. */
  recognizedBy?: RegExp[];
  /** What to try when the provider answers so and `validate` finds nothing. */
  advice?: string;
  /** Where the refusal is on record: `owner/repo#N` on GitHub, or a page or an SDK type. */
  sources?: string[];
  example: Example;
  /** Rules whose findings on the same message are only other symptoms of this one's. */
  explains?: readonly Rule[];
  /** What a conversation must hold for `check` to find a fault. One that lacks it is not shown to the rule, for speed. */
  needs?: Need;
  /** Absent for faults of the file itself, which are found while it is read. */
  check?(context: RuleContext, report: (fault: Fault) => void, severity: Severity): void;
}

/** `mispairing` is any call that lacks exactly one result in its place, and any result that lacks a call. */
export type Need = 'calls' | 'mispairing' | 'media' | 'tools';

/** Keeps the rule's name as a literal type, from which the registry makes `RuleName`. */
export const defineRule = <const Name extends string>(rule: Rule<Name>): Rule<Name> => rule;

/** Puts each of the formats' own rules after the shared rule that it names. */
export function inRepairOrder(shared: readonly Rule[], own: readonly Rule[]): Rule[] {
  const followers = groupBy([...new Set(own)], ({ after }) => after ?? shared.at(-1));
  return shared.flatMap((rule) => [rule, ...(followers.get(rule) ?? [])]);
}

export interface Example {
  /** A conversation that breaks the rule, or a file's text. */
  broken: unknown;
  /** How a person would mend it. Where `repair` can, it is asked instead. */
  mended?: unknown;
  options?: Checked<RepairOptions>;
}

/** The conversation under judgement. */
export interface RuleContext {
  revision: Revision;
  transcript: Transcript;
  pairing: Pairing;
  model: Model | undefined;
  /** The hosts that will read it, with their limits. */
  hosts: readonly ActiveHost[];
  idLimits: readonly IdLimit[];
  /** Every image, sound and document of the history, in order. */
  media: readonly HeldMedia[];
  /** Every known format, for telling whether something unread is another format's. */
  formats: readonly Format[];
  options: Context;
}

export interface Fault {
  /** Absent for a fault of the body as a whole. */
  at?: Part | Message;
  /** From the message, or from the root if there is no `at`, to the field concerned. */
  field?: Path;
  /** The message names ids and tools, and never quotes content. */
  message: string;
  /** What the host answers to this instance, where that is not the rule's wording for its API. */
  refusal?: string;
  /** The tool, where the part does not name it. */
  tool?: string;
  /** Only some models or hosts refuse this instance, so it is at most a warning. */
  warnOnly?: boolean;
  /** An edit of ours brought it about, so it is repaired even as a warning. */
  caused?: boolean;
  /** The provider has shown that it enforces this rule, so the rule's warnings here are errors. */
  confirms?: Rule;
  /** What could not be read here may hold a call or a result. */
  hidesPairs?: boolean;
  fix?: () => Edit[];
}

export interface Finding extends Position {
  rule: string;
  severity: Severity;
  callId?: string;
  tool?: string;
  message: string;
  /** Whether `repair` has a fix. For a warning, it applies the fix under `strict`. */
  fixable: boolean;
  /** What the provider will answer. */
  refusal?: string;
}

export type Severity = 'error' | 'warning';

export interface Check {
  rule: Rule;
  severity: Severity;
  /** The user set the severity, so no doubt lowers it. */
  forced: boolean;
  /** Set if a target that the user named asks for the rule, so that its warnings are repaired. */
  targeted: boolean;
}

export interface ActiveRules {
  checks: readonly Check[];
  /** The hosts that will read it, with their limits. */
  hosts: readonly ActiveHost[];
  idLimits: readonly IdLimit[];
  /** Whose words a finding quotes. */
  api: ApiName | undefined;
  formats: readonly Format[];
  /** The tools that a record defines, with those in its namespaces and those that its history adds. */
  definitionsIn(transcript: Transcript): ToolDefinition[];
}
