/** The one server that the gateway talks to. Nothing in a request or a reply can change its address. */
import http, { type IncomingMessage, type ServerResponse } from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
import type { HostName } from '../../model/target.js';
import { hostAt } from '../../runtime/gateway/routes.js';

/** These headers describe one connection, and not the message. The gateway has already answered an `expect`. */
const HOP_BY_HOP = /^(connection|keep-alive|proxy-\w+|te|trailer|transfer-encoding|upgrade|host|expect)$/;
const ABOUT_THE_BODY = /^content-(length|encoding)$/;
/**
 * An idle connection is closed after this long, or sooner if the upstream's `Keep-Alive` asks. Many servers close theirs
 * after five seconds, and a request that is sent just then fails. A request in progress has no time limit.
 */
const IDLE_MS = 4000;

/** The headers that go on, with their order, their case and their repeats. */
function endToEnd({ rawHeaders, headers }: IncomingMessage, without?: RegExp): string[] {
  const named = headers.connection?.toLowerCase().split(/\s*,\s*/) ?? [];
  const goesOn = (name = ''): boolean =>
    !HOP_BY_HOP.test(name) && !without?.test(name) && !(named.includes(name) && !ABOUT_THE_BODY.test(name));
  return rawHeaders.filter((_, index) => goesOn(rawHeaders[index - (index % 2)]?.toLowerCase()));
}

/** The body to send: the bytes as they came, or edited ones. With `undefined`, the request's own stream is piped on. */
export type Payload = { original: Uint8Array } | { edited: Uint8Array } | undefined;

export class Upstream {
  readonly host: HostName | undefined;
  private readonly client: typeof http | typeof https;
  private readonly agent: http.Agent;
  private readonly prefix: string;

  constructor(readonly url: URL) {
    this.host = hostAt(url);
    this.client = url.protocol === 'https:' ? https : http;
    this.agent = new this.client.Agent({ keepAlive: true, timeout: IDLE_MS });
    this.prefix = url.pathname.replace(/\/+$/, '');
  }

  /**
   * Resolves once the reply's headers have come. The request ends as soon as `response`, the client's, is closed.
   * It is not sent again if the connection breaks, because the upstream may have read it and will bill it.
   */
  send(request: IncomingMessage, response: ServerResponse, payload: Payload): Promise<IncomingMessage> {
    const body = payload && ('edited' in payload ? payload.edited : payload.original);
    const dropped = payload && ('edited' in payload ? ABOUT_THE_BODY : /^content-length$/);
    const headers = ['Host', this.url.host, ...endToEnd(request, dropped)];
    if (body) headers.push('Content-Length', String(body.length));
    else if (request.headers['transfer-encoding']) headers.push('Transfer-Encoding', 'chunked');

    return new Promise((resolve, reject) => {
      if (response.destroyed) return reject(new Error('the client has gone'));
      const { hostname, port } = urlToHttpOptions(this.url);
      const { method, url = '/' } = request;
      // With headers as a list, Node does not take the name for TLS from them.
      const servername = /[a-z]/i.test(hostname ?? '') && !hostname?.includes(':') ? (hostname ?? '') : undefined;
      const outgoing = this.client.request({
        hostname,
        port,
        servername,
        method,
        path: this.pathOf(url),
        headers,
        agent: this.agent,
      });
      response.once('close', () => response.writableFinished || outgoing.destroy());
      outgoing.on('response', resolve).on('error', reject);
      if (body) outgoing.end(body);
      else request.pipe(outgoing);
    });
  }

  close(): void {
    this.agent.destroy();
  }

  /** An upstream is often given with its `/v1`, which some clients then add again. */
  private pathOf(path: string): string {
    const isDoubled = this.prefix.endsWith('/v1') && path.startsWith('/v1/');
    return this.prefix + (isDoubled ? path.slice('/v1'.length) : path);
  }
}

/** Streams a reply to the client as it comes. `start` is what has been read of it already. */
export function passOn(reply: IncomingMessage, response: ServerResponse, start?: Uint8Array): void {
  response.writeHead(reply.statusCode ?? 502, reply.statusMessage, endToEnd(reply));
  if (start) response.write(start);
  // Headers wait for the first chunk of the body, which a model may take long to begin.
  else if (reply.readableLength === 0 && reply.headers['content-length'] === undefined) response.flushHeaders();
  // A reply that breaks off must break off for the client too, or it would pass for a whole one.
  if (reply.errored) response.destroy();
  else if (reply.readableEnded) response.end();
  else reply.on('error', () => response.destroy()).pipe(response);
}
