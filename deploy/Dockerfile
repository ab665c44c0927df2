# From the root of the repository: docker build --file deploy/Dockerfile --tag wasched:0.1.0 .

FROM docker.io/library/rust:1.95.0-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --locked --release --package wasched \
    && install -D target/release/wasched /out/wasched \
    && mkdir /out/cache

# It has the C library and the root certificates, and no shell.
FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /out/wasched /usr/local/bin/wasched
COPY --from=build --chown=65532:65532 /out/cache /var/cache/wasched
ENV WASCHED_CACHE_DIR=/var/cache/wasched
USER 65532:65532
EXPOSE 10259
ENTRYPOINT ["/usr/local/bin/wasched"]
CMD ["run"]
