FROM node:22-slim AS build
WORKDIR /app
COPY package.json package-lock.json ./
COPY vendor vendor
RUN npm ci
COPY . .
RUN npm run build && npm prune --omit=dev

FROM node:22-slim
WORKDIR /app
COPY --from=build /app/package.json ./
COPY --from=build /app/node_modules node_modules
COPY --from=build /app/dist dist
RUN mkdir /data && chown node /data
USER node
ENV NODE_ENV=production HOST=0.0.0.0 PORT=3000 DATA=/data
VOLUME /data
EXPOSE 3000
HEALTHCHECK CMD ["node", "--eval", "fetch(`http://127.0.0.1:${process.env.PORT}/play/health`).then(({ ok }) => process.exit(ok ? 0 : 1))"]
# Node.js is started directly, and not by npm, so that it gets the signal to stop.
CMD ["node", "dist/server/server.js"]
