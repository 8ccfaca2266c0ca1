// Runs the built Worker in miniflare, with the settings of wrangler.toml, until standard input closes.
import { readdirSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { Miniflare, convertV4MiniflareOptions } from "miniflare";
import { unstable_readConfig } from "wrangler";

const root = join(import.meta.dirname, "../..");
const build = join(root, "edge-worker/build");
const config = unstable_readConfig({ config: join(root, "wrangler.toml") });
const { assets, variables, limit, budgetLimit, isFaulty, cacheFolder, outbound } = JSON.parse(process.argv[2]);
const wasm = readdirSync(build).filter((name) => name.endsWith(".wasm"));
const [limiter, budget] = config.ratelimits;
const bound = ({ name, namespace_id, simple }, limit) => ({ [name]: { namespace_id, simple: { ...simple, limit } } });

// Stands before the Worker, and spoils a call that it makes for every challenge.
const FAULTY = `import worker from "./index.js";
  Object.defineProperty(Request.prototype, "method", { get() {
    if (this.headers.has("fault")) throw new Error("a fault");
    return "GET";
  } });
  export default worker;`;

// Hands a request that leaves the Worker to the server at `outbound`, and its answer back.
function sendOut(incoming, answer) {
  const { method, headers, url: path } = incoming;
  const relay = (reply) => reply.pipe(answer.writeHead(reply.statusCode, reply.rawHeaders));
  incoming.pipe(request(`http://${outbound}`, { method, headers, path }, relay));
}

const miniflare = new Miniflare(
  convertV4MiniflareOptions({
    cf: false,
    host: "127.0.0.1",
    port: 0,
    compatibilityDate: config.compatibility_date,
    modulesRoot: build,
    modules: [
      ...(isFaulty ? [{ type: "ESModule", path: join(build, "faulty.js"), contents: FAULTY }] : []),
      { type: "ESModule", path: config.main },
      ...wasm.map((name) => ({ type: "CompiledWasm", path: join(build, name) })),
    ],
    bindings: variables,
    assets: {
      directory: assets,
      binding: config.assets.binding,
      routerConfig: { has_user_worker: true, invoke_user_worker_ahead_of_assets: config.assets.run_worker_first },
      assetConfig: { html_handling: config.assets.html_handling, not_found_handling: config.assets.not_found_handling },
    },
    ratelimits: { ...(limit && bound(limiter, limit)), ...bound(budget, budgetLimit ?? budget.simple.limit) },
    outboundService: outbound ? { node: sendOut } : undefined,
    resourcePersistencePath: cacheFolder ?? undefined,
  }),
);
console.log((await miniflare.ready).href);
process.stdin.resume().on("end", () => miniflare.dispose().finally(() => process.exit()));
