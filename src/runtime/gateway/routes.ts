/** What the address of a request says about it: its format, its model and its host. */
import type { JsonObject } from '../../json/value.js';
import type { HostName } from '../../model/target.js';
import { FORMATS } from '../../registry.js';
import { HOSTS } from '../../targets/hosts.js';

export interface Route {
  format: string;
  /** Set where the path names the model, and the body does not. */
  model?: string;
  /** Set if the upstream is a known host that serves this format as its own. */
  host?: HostName;
}

const SERVED = FORMATS.flatMap((format) =>
  format.kind === 'messages' && format.body.endpoint ? [{ format, endpoint: format.body.endpoint }] : [],
);

/** The host that answers at a URL, if it is a known one. */
export function hostAt({ host }: URL): HostName | undefined {
  return (Object.keys(HOSTS) as HostName[]).find((name) => HOSTS[name].address?.test(host));
}

/** The route of a request that holds a history. `path` has no query. */
export function routeOf(path: string, host: HostName | undefined): Route | undefined {
  for (const { format, endpoint } of SERVED) {
    const match = endpoint.path.exec(path);
    if (!match) continue;
    // A host's layer of compatibility with another API mends much that its own API would refuse.
    const isOwn = host !== undefined && (!format.api || HOSTS[host].apis.includes(format.api));
    return { format: format.name, model: match[1], host: isOwn ? host : undefined };
  }
  return undefined;
}

/** An error of ours, in the shape that the client of this path or this host knows how to show. */
export function errorBody(path: string, host: HostName | undefined, status: number, message: string): JsonObject {
  const served =
    SERVED.find(({ endpoint }) => endpoint.path.test(path)) ??
    SERVED.find(({ format }) => host !== undefined && format.api === HOSTS[host].apis[0]) ??
    SERVED[0];
  return served?.endpoint.error(status, `convopack: ${message}`) ?? { message };
}

/** A signature or a digest covers the body, so any edit would have the request refused. */
export function isSigned(header: (name: string) => unknown, query: string): boolean {
  const covering = ['x-amz-content-sha256', 'content-digest', 'content-md5', 'signature-input'];
  const isAws = /^AWS4-/.test(String(header('authorization'))) || /[?&]X-Amz-Signature=/i.test(query);
  return isAws || covering.some(header);
}
