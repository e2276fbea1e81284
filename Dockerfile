FROM node:24-bookworm-slim AS build
WORKDIR /source
COPY . .
RUN npm run build && npm pack --pack-destination /tmp

FROM node:24-bookworm-slim
# git and git-lfs are for checkpoints and checkouts, procps for ending an agent's commands, and the rest for the sandbox.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends bubblewrap ca-certificates git git-lfs procps socat util-linux \
  && rm -rf /var/lib/apt/lists/*
RUN --mount=from=build,source=/tmp,target=/built \
  npm install --global /built/tiller-agents-*.tgz \
  && npm cache clean --force \
  && install --directory --owner=node --group=node /data /workspace
USER node
WORKDIR /workspace
VOLUME /data
EXPOSE 4747
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:4747/api/health').then(({ ok }) => process.exit(ok ? 0 : 1))"]
ENTRYPOINT ["tiller"]
CMD ["serve", "--host", "0.0.0.0", "--data", "/data"]
