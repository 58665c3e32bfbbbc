/** The main entry, `convopack`. Every export is named here, so that nothing becomes public by accident. */

export type { JsonObject } from '../json/value.js';
export type { ReadOptions, RepairOptions, RuleLevel, ValidateOptions } from '../model/context.js';
export type { Tokenizer } from '../model/counter.js';
export type { CustomModel, ModelLimits, Prices, Rates } from '../model/limits.js';
export type { Pin } from '../model/pins.js';
export type {
  BatchContext,
  BatchResults,
  Duration,
  LoopPolicy,
  Policy,
  Resources,
  ToolInput,
  ToolPolicy,
} from '../model/policy.js';
export type { EditRecord } from '../model/report.js';
export type { Position } from '../model/revision.js';
export type { Finding, Severity } from '../model/rule.js';
export type { HostName, TargetName } from '../model/target.js';
export type {
  AnswerEvent,
  Caller,
  EndEvent,
  EventBase as TrailEventBase,
  ExecutionEvent,
  IntentEvent,
  LateEvent,
  LoopEvent,
  Outcome as TrailOutcome,
  PeerEvent,
  ReadEvent,
  RefusalReason,
  ResultHashes,
  StartEvent,
  StopEvent,
  TrailEvent,
  TrailSink,
  UnknownReason,
  Why as TrailWhy,
} from '../model/trail.js';
export type { PartKind, Purpose, Role, Usage } from '../model/transcript.js';
export type { UnitKind } from '../model/units.js';
export type { Audited, AuditSettings } from '../operations/audit/audit.js';
export type { AuditSummary } from '../operations/audit/findings.js';
export type { CollapseOptions } from '../operations/collapse/repeats.js';
export type { LoopRecord } from '../operations/collapse/savings.js';
export type { ConvertOptions } from '../operations/convert/destination.js';
export type { PackOptions } from '../operations/pack/options.js';
export type { Decision } from '../operations/pack/select.js';
export type { Score, Strategy, StrategyName, UnitView } from '../operations/pack/strategies.js';
export type { Summarizer, SummaryOptions as PackAsyncOptions, SummaryRequest } from '../operations/pack/summary.js';
export type { Cost } from '../operations/stats/cost.js';
export type { Spending, UsageTotals } from '../operations/stats/spending.js';
export type { StatsOptions } from '../operations/stats/stats.js';
export type { ModelUsage, Stats } from '../operations/stats/summary.js';
export type { LargeResult, TokenKind, ToolTally } from '../operations/stats/tally.js';
export type { TrailFilter } from '../operations/trail/calls.js';
export type { TrailSummary } from '../operations/trail/verify.js';
export type { FormatName, OutputFormat, RuleName } from '../registry.js';
export type { CallOptions, Returned as WrappedResult, Wrapped } from '../runtime/adapters.js';
export type { Fields as ContextFields } from '../runtime/collapser.js';
export { type Collapser, type CollapserOptions, createCollapser } from '../runtime/collapser.js';
export type { GatewayEvent } from '../runtime/gateway/gateway.js';
export type { Access, CallInfo, Scope, WrapOptions } from '../runtime/invoke.js';
export type { Loop } from '../runtime/loops.js';
export { LoopError } from '../runtime/loops.js';
export type { TrailSettings } from '../runtime/trail.js';
export { createTokenizer, type TokenizerFiles } from '../tokens/hf/tokenizer.js';
export { includeVocabularies } from '../tokens/vocabularies.js';
export { BudgetError, ConversationRefusedError, ConvopackError, type ErrorCode, UnclearInput } from '../util/errors.js';
export { type AuditOptions, type AuditResult, audit, type VerifyTrailResult, verifyTrail } from './audit.js';
export type * as bodies from './bodies.js';
export type { RequestBody } from './bodies.js';
export { type CollapseResult, collapse } from './collapse.js';
export { type ConvertResult, convert } from './convert.js';
export { type PackFetchOptions, packFetch } from './fetch.js';
export type { History, InlineJson, MessageOf, NotBuiltIn } from './input.js';
export { includeSchemaCheck } from './lint.js';
export type { CheckedAmounts, CheckedNames, OneOf, TokenAmount } from './literals.js';
export { pack, packAsync } from './pack.js';
export type { PackResult } from './pack-result.js';
export { type RewriteResult, repair } from './repair.js';
export { stats } from './stats.js';
export { type ValidateResult, validate, validatePairs } from './validate.js';
