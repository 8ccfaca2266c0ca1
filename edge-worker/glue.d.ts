// What `src/lib.rs` exports.
declare module "facetgate-glue" {
  export function fetch(request: Request, env: object, context: object): Response | Promise<Response>;
}
