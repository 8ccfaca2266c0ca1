# Build from the repository's root: docker build -f deploy/Dockerfile -t facetgate .
FROM rust:1.95-slim-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/facetgate /usr/local/bin/facetgate
# The configuration goes here, and so does the SQLite database if there is no store.url.
WORKDIR /home/nonroot
USER nonroot
ENV FACETGATE_SERVER__LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=5s --timeout=3s --start-period=5m CMD ["facetgate", "ready"]
ENTRYPOINT ["facetgate"]
CMD ["serve"]
