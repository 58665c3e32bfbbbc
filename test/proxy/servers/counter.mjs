// A server for both eras of the protocol, whose one tool says how often it has run.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

let runs = 0;

serveStdio(() => {
  const server = new McpServer({ name: 'counter', version: '1.0.0' });
  server.registerTool('count', { annotations: { readOnlyHint: true } }, async () => ({
    content: [{ type: 'text', text: String(++runs) }],
  }));
  return server;
});
