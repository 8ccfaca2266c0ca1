// The Worker's entry point. `./dev` bundles it with the glue that wasm-bindgen writes.
import { fetch as answer } from "facetgate-glue";

/** @typedef {{ GUARD?: string, ORIGIN_URL?: string, SITE_URL?: string }} Variables */
/** @typedef {{ passThroughOnException(): void }} Context */

/** A fault that strikes once will strike every request, and Cloudflare bills each log line. */
let loggedAt = 0;

/**
 * @param {Request} request
 * @param {Variables} env
 * @param {unknown} error
 * @returns {Promise<Response>}
 */
function passOn(request, env, error) {
  if (Date.now() - loggedAt >= 10000) {
    loggedAt = Date.now();
    console.error("Passing requests on unjudged, because of:", error);
  }
  const { pathname, search } = new URL(request.url);
  return fetch(env.SITE_URL ? new Request(env.SITE_URL.replace(/\/$/, "") + pathname + search, request) : request);
}

export default {
  /**
   * @param {Request} request
   * @param {Variables} env
   * @param {Context} context
   * @returns {Response | Promise<Response>}
   */
  fetch(request, env, context) {
    if (env.GUARD !== "true" && env.ORIGIN_URL) return answer(request, env, context);
    // A guarded site must work without us. This covers what no `catch` sees, such as a promise that never settles.
    context.passThroughOnException();
    try {
      const response = answer(request, env, context);
      return response instanceof Promise ? response.catch((error) => passOn(request, env, error)) : response;
    } catch (error) {
      return passOn(request, env, error);
    }
  },
};
