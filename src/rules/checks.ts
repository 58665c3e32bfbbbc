/** Which rules apply to a format, a target and the user's own severities. */

import type { ValidateOptions } from '../model/context.js';
import type { Format } from '../model/format.js';
import type { ActiveHost } from '../model/host.js';
import { type ActiveRules, inRepairOrder, type Level, type Rule, type Severity } from '../model/rule.js';
import type { IdLimit } from '../model/target.js';
import { activeHostsOf, type HostHint } from '../targets/active-hosts.js';
import { API_ID_LIMITS } from '../targets/apis.js';

/** The formats and the rules that exist. registry.ts passes them in, because this layer may not import it. */
export interface Registry extends Pick<ActiveRules, 'definitionsIn'> {
  formats: readonly Format[];
  /** The rules that are no format's own, in the order in which `repair` takes them. */
  shared: readonly Rule[];
}

export function activeRules(
  registry: Registry,
  format: Format | undefined,
  options: Pick<ValidateOptions, 'target' | 'rules' | 'lint'>,
  hint?: HostHint,
): ActiveRules {
  const hosts = activeHostsOf(format?.api, options.target, format?.host ? { host: format.host } : hint);
  const chosen = chosenSeverities(options.rules);
  const checks = inRepairOrder(registry.shared, format?.rules ?? []).flatMap((rule) => {
    if (rule.lint && !options.lint && !chosen.has(rule.name)) return [];
    const { level, targeted } = levelOf(rule, format, hosts, options.target === 'portable');
    const severity = chosen.get(rule.name) ?? level;
    // The user's severity changes a rule that applies. It does not bring in one that is meant for another API or host.
    if (!level || !severity || severity === 'off') return [];
    return [{ rule, severity, forced: chosen.has(rule.name), targeted }];
  });
  const api = format?.api ?? hosts.find(({ named }) => named)?.api;
  return {
    checks,
    hosts,
    idLimits: idLimitsOf(format, hosts),
    api,
    formats: registry.formats,
    definitionsIn: registry.definitionsIn,
  };
}

function idLimitsOf(format: Format | undefined, hosts: readonly ActiveHost[]): IdLimit[] {
  const apis = new Set([format?.api, ...hosts.map(({ named, api }) => (named ? api : undefined))]);
  const ofApis = [...apis].flatMap((api) => (api ? API_ID_LIMITS[api] : []));
  // A framework or a client may rewrite ids on their way to a host that is only implied.
  const asked = hosts.filter(({ named, api }) => named || api === format?.api);
  const ofHosts = asked.flatMap(({ ids = [], sure }) =>
    ids.map((limit) => (sure ? limit : { ...limit, warnOnly: true })),
  );
  return [...ofApis, ...ofHosts];
}

/** The rule's level before the user's own choice, and whether a host that the user named asks for it. */
function levelOf(
  rule: Rule,
  format: Format | undefined,
  hosts: readonly ActiveHost[],
  isPortable: boolean,
): { level?: Level; targeted: boolean } {
  const { severity = {} } = rule;
  const ofFormat =
    format?.severities?.find(([other]) => other === rule)?.[1] ??
    (format?.kind === 'session' ? severity.sessions : undefined) ??
    (format?.rules?.includes(rule) ? severity.default : undefined);
  let level = ofFormat ?? (format?.api && severity.apis?.[format.api]) ?? severity.default;
  let targeted = false;
  for (const { name, api, named, sure } of hosts) {
    const stated = severity.hosts?.[name];
    const isLeftOut = isPortable && (stated === 'off' || severity.portable === false);
    const ofHost = isLeftOut ? undefined : stated === 'error' && !sure ? 'warning' : stated;
    targeted ||= named && ofFormat !== undefined && api === format?.api;
    for (const demanded of [named ? severity.apis?.[api] : undefined, ofHost]) {
      if (demanded && (demanded === 'off' || level !== 'error')) level = demanded;
      targeted ||= named && demanded !== undefined && demanded !== 'off';
    }
  }
  return { level, targeted };
}

function chosenSeverities(rules: ValidateOptions['rules'] = {}): Map<string, Severity | 'off'> {
  return new Map(Object.entries(rules).map(([name, level]) => [name, level === 'warn' ? 'warning' : level]));
}
