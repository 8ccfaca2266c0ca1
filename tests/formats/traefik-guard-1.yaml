http:
  middlewares:
    facetgate:
      forwardAuth:
        address: http://127.0.0.1:8080/_facetgate/forward-auth
  routers:
    site:
      rule: Host(`example.com`)
      middlewares: [facetgate]
      service: site
  services:
    site:
      loadBalancer:
        servers:
          - url: http://127.0.0.1:3000
