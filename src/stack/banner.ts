import { TITLES } from "./programs.js";
import type { Stack } from "./stack.js";

interface Details {
  dir: string;
  remaining: number;
  env: NodeJS.ProcessEnv;
  hasConsole: boolean;
}

/** What `up` prints once it is ready. It shows the secrets that it made, and none that it was given. */
export function describeStack(stack: Stack, { dir, remaining, env, hasConsole }: Details): string {
  const { mysql, redis } = stack;
  const rows: [string, string][] = [
    ["nginx", stack.url],
    ...stack.nodes.map((node): [string, string] => [node.name, node.url]),
    ["Redis", redis?.url ?? withoutSecrets(stack.redisUrl)],
    [TITLES[mysql?.flavor ?? "mysql"], mysql?.url ?? withoutSecrets(stack.mysqlUrl)],
    ["Admin token", env.ADMIN_TOKEN ? "as in ADMIN_TOKEN" : stack.adminToken],
    ["Data and logs", dir],
  ];
  const authorization = env.API_TOKEN ? ' -H "Authorization: Bearer $API_TOKEN"' : "";
  return [
    "",
    `stocklock is ready, with ${remaining} in stock.`,
    "",
    ...rows.map(([name, value]) => `  ${name.padEnd(15)}${value}`),
    "",
    ...(hasConsole
      ? ["Watch it, and break it:", `  ${stack.url}/${env.ADMIN_TOKEN ? "" : `#token=${stack.adminToken}`}`]
      : []),
    "Buy one:",
    `  curl -X POST${authorization} ${stack.url}/stock/decrement`,
    ...(mysql
      ? ["Look at the stock, if you have the database's client:", `  ${clientCommand(mysql.flavor, mysql.url)}`]
      : []),
    ...(redis?.servers.length === 1
      ? ["Watch the lock while you buy, if you have Redis's client:", `  ${monitorCommand(redis.url)}`]
      : []),
    "",
    "Ctrl-C stops everything.",
  ].join("\n");
}

/** The filter hides the nodes' health checks, which come several times a second. */
function monitorCommand(url: string): string {
  return `redis-cli -u ${url} monitor | grep lock:stock:default`;
}

function clientCommand(client: string, url: string): string {
  const { hostname, port, username, password, pathname } = new URL(url);
  const login = `-h ${hostname} -P ${port} -u ${username} -p${password} ${pathname.slice(1)}`;
  return `${client} ${login} -e 'SELECT sku, num FROM lock_test'`;
}

/** Leaves out the credentials and the query string. Works on a malformed URL too, which is when it gets printed most. */
export function withoutSecrets(url: string): string {
  const [, scheme, rest = ""] = /^([a-z+]+:\/\/)(.*)$/is.exec(url) ?? [];
  if (!scheme) return "(not a URL)";
  const [beforeQuery = ""] = rest.split(/[?#]/);
  const at = rest.lastIndexOf("@");
  const address = beforeQuery.slice(at + 1);
  return /^([\w.-]+|\[[\da-f:]+\])(:\d+)?(\/[\w-]*)?$/i.test(address) ? `${scheme}${address}` : `${scheme}…`;
}
