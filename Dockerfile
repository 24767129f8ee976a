# The GitHub App. docs/guides/app.md says how to run it.
FROM node:24-alpine AS build
WORKDIR /epm
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY tsconfig.json ./
COPY scripts scripts
COPY src src
COPY web web
RUN npm run build && npm prune --omit=dev --ignore-scripts

FROM node:24-alpine
# git pushes the figures of jobs that have outlived their token.
RUN apk add --no-cache git
WORKDIR /epm
COPY --from=build /epm/node_modules node_modules
COPY --from=build /epm/dist dist
COPY package.json app.yml ./
ENV NODE_OPTIONS=--max-semi-space-size=8 NODE_ENV=production HOST=0.0.0.0 PORT=3000
USER 1000
EXPOSE 3000
HEALTHCHECK --start-period=30s CMD ["node", "-e", "fetch('http://127.0.0.1:' + process.env.PORT + '/healthz').then(({ ok }) => process.exit(ok ? 0 : 1))"]
# Node is the first process, so that SIGTERM reaches it.
ENTRYPOINT ["node", "dist/cli.js"]
CMD ["serve"]
