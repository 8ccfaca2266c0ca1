# Traefik in front of a guarded site, for its file provider. See docs/guard.md.
#
# Traefik's `forwardAuth` fails whenever Facetgate is down. So the listings go through Facetgate as a reverse proxy,
# with the site itself as the fallback. In facetgate.toml:
#
#   [guard]
#   upstream = "http://127.0.0.1:3000"
#   [server]
#   trusted_proxies = ["127.0.0.1"]

http:
  routers:
    # Your own router, unchanged. Checkout and all else never meet Facetgate.
    site:
      rule: Host(`example.com`)
      service: site
    # Give it the same `entryPoints`, `tls` and `middlewares`. The longer rule wins.
    listings:
      rule: Host(`example.com`) && PathRegexp(`(?i)^/+(shop|product-category)`)
      service: guarded

  services:
    site:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
    guarded:
      failover:
        service: facetgate
        fallback: site
        # For the moment between a crash and the next health check.
        errors:
          status: ["502"]
          maxRequestBodyBytes: 1048576
    facetgate:
      loadBalancer:
        servers:
          # server.listen
          - url: http://127.0.0.1:8080
        healthCheck:
          # admin.listen
          port: 8081
          path: /readyz
          interval: 1s
          timeout: 500ms
