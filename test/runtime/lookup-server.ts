import { once } from 'node:events';
import { createServer } from 'node:http';

/** A local HTTP service that looks up many ids at once, and a policy that batches calls to it. */
export async function lookupServer() {
  const requests = [];
  const server = createServer((request, response) => {
    const ids = new URL(request.url, 'http://localhost').searchParams.getAll('id');
    requests.push(ids);
    response.end(JSON.stringify(ids.map((id) => ({ id, name: `user ${id}` }))));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  async function fetchAll(inputs, { signal } = {}) {
    const query = new URLSearchParams(inputs.map(({ id }) => ['id', id]));
    return (await fetch(`http://127.0.0.1:${server.address().port}/?${query}`, { signal })).json();
  }

  return {
    requests,
    policy: { tools: { lookup: { readOnly: true, ttl: '30s', batch: fetchAll } } },
    lookup: async (input) => (await fetchAll([input]))[0],
    close: () => server.close().closeAllConnections(),
  };
}
